-- Where STONX votes could earn fees, judged by 14 days of Uniswap trading on Robinhood Chain.
-- Trino dialect. One row for each recommended pair; the weights are basis points and sum to 10,000.
WITH known AS (
    SELECT
        0x0000000000000000000000000000000000000000 AS eth,
        0x0bd7d308f8e1639fab988df18a8011f41eacad73 AS weth,
        0x5fc5360d0400a0fd4f2af552add042d716f1d168 AS usdg,
        0x570c5aa79c798e7a418412cc8399ae5bcce570c5 AS stonx
),

stock_deployments AS (
    SELECT
        output_0 AS token,
        symbol_ AS symbol,
        ROW_NUMBER() OVER (PARTITION BY output_0 ORDER BY call_block_number DESC, call_tx_index DESC) AS recency
    FROM robinhood_robinhood.stockfactory_call_deploy
    WHERE call_success AND call_block_date >= DATE '2026-05-22'
),

-- `asset` is what a token counts as: WETH is ETH.
trusted AS (
    SELECT eth AS token, eth AS asset, 'ETH' AS symbol FROM known
    UNION ALL SELECT weth, eth, 'ETH' FROM known
    UNION ALL SELECT usdg, usdg, 'USDG' FROM known
    UNION ALL
    SELECT token, token, COALESCE(NULLIF(SUBSTR(TRIM(symbol), 1, 64), ''), 'UNNAMED')
    FROM stock_deployments CROSS JOIN known
    WHERE recency = 1 AND token NOT IN (eth, weth, usdg, stonx)
),

trades AS (
    SELECT
        LEAST(bought.asset, sold.asset) AS asset0,
        GREATEST(bought.asset, sold.asset) AS asset1,
        IF(bought.asset < sold.asset, bought.symbol, sold.symbol) AS symbol0,
        IF(bought.asset < sold.asset, sold.symbol, bought.symbol) AS symbol1,
        trade.block_time >= NOW() - INTERVAL '7' DAY AS is_recent,
        trade.amount_usd AS volume_usd,
        trade.amount_usd * COALESCE(CAST(v3_pool.fee AS DOUBLE), CAST(v4_swap.fee AS DOUBLE)) / 1e6 AS fee_usd
    FROM dex.trades AS trade
    JOIN trusted AS bought ON bought.token = trade.token_bought_address
    JOIN trusted AS sold ON sold.token = trade.token_sold_address
    LEFT JOIN uniswap_v3_robinhood.uniswapv3factory_evt_poolcreated AS v3_pool
        ON trade.version = '3'
        AND v3_pool.pool = trade.project_contract_address
        AND v3_pool.evt_block_date >= DATE '2026-05-22'
    LEFT JOIN uniswap_v4_robinhood.poolmanager_evt_swap AS v4_swap
        ON trade.version = '4'
        AND v4_swap.evt_tx_hash = trade.tx_hash
        AND v4_swap.evt_index = trade.evt_index
        AND v4_swap.evt_block_date = trade.block_date
        AND v4_swap.contract_address = trade.project_contract_address
        AND v4_swap.evt_block_date >= GREATEST(DATE '2026-05-22', CURRENT_DATE - INTERVAL '14' DAY)
    WHERE trade.blockchain = 'robinhood'
        AND trade.project = 'uniswap'
        AND trade.version IN ('3', '4')
        AND trade.block_month >= DATE_TRUNC('month', CURRENT_DATE - INTERVAL '14' DAY)
        AND trade.block_date >= CURRENT_DATE - INTERVAL '14' DAY
        AND trade.block_time >= NOW() - INTERVAL '14' DAY
        AND bought.asset <> sold.asset
),

pairs AS (
    SELECT
        asset0, asset1, symbol0, symbol1,
        COUNT_IF(is_recent) AS swaps,
        SUM(volume_usd) FILTER (WHERE is_recent) AS volume,
        SUM(fee_usd) FILTER (WHERE is_recent) AS fees,
        SUM(fee_usd) FILTER (WHERE NOT is_recent) AS prior_fees
    FROM trades
    GROUP BY asset0, asset1, symbol0, symbol1
),

-- ETH is the zero address, so it is always asset0.
roles AS (
    SELECT
        pairs.*,
        100 * (fees / NULLIF(prior_fees, 0) - 1) AS trend,
        CASE
            WHEN asset0 = eth AND asset1 = usdg THEN 'hub'
            WHEN usdg IN (asset0, asset1) THEN 'spoke'
            WHEN asset0 = eth THEN 'experiment'
        END AS pair_role
    FROM pairs CROSS JOIN known
    WHERE fees > 0
),

-- The fee is in hundredths of a basis point, an integer, so that its Q64 form is exact.
ranked AS (
    SELECT
        roles.*,
        ROW_NUMBER() OVER (PARTITION BY pair_role ORDER BY fees DESC, asset0, asset1) AS role_rank,
        CASE
            WHEN fees >= 5000 AND swaps >= 5000 THEN 'high'
            WHEN fees >= 1000 AND swaps >= 1000 THEN 'medium'
            ELSE 'low'
        END AS confidence,
        CASE
            WHEN trend <= -75 THEN 'cooling sharply'
            WHEN trend >= 200 THEN 'recent spike'
            WHEN swaps < 1000 THEN 'thin activity'
            ELSE 'normal'
        END AS momentum,
        CAST(ROUND(LEAST(
            GREATEST(0.75e6 * fees / volume, IF(pair_role = 'hub', 125, 500)),
            IF(pair_role = 'hub', 500, 10000)
        )) AS BIGINT) AS fee_centibps
    FROM roles
    WHERE pair_role IS NOT NULL
),

experiments AS (
    SELECT ranked.*, ROW_NUMBER() OVER (ORDER BY role_rank) AS place, COUNT(*) OVER () AS members
    FROM ranked
    WHERE pair_role = 'experiment' AND role_rank <= 5 AND confidence <> 'low'
),

production AS (
    SELECT
        ranked.*,
        IF(pair_role = 'hub', 3000, 1200) AS cap,
        (SELECT IF(COUNT(*) = 0, 9500, 9000) FROM experiments) AS budget
    FROM ranked
    WHERE (pair_role = 'hub' OR (pair_role = 'spoke' AND role_rank <= 20)) AND confidence <> 'low'
),

-- A weight is min(cap, level * fees). Pairs reach their caps in the order of cap / fees. Each row supposes that just
-- those before it are capped, which can only understate the level, so the largest trial is the true one.
trials AS (
    SELECT
        production.*,
        (budget + cap - SUM(cap) OVER (
            ORDER BY cap / fees, asset0, asset1 ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
        )) / SUM(fees) OVER (
            ORDER BY cap / fees, asset0, asset1 ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING
        ) AS trial_level
    FROM production
),

exact_weights AS (
    SELECT trials.*, LEAST(cap, MAX(trial_level) OVER () * fees) AS exact_weight
    FROM trials
),

floored AS (
    SELECT
        exact_weights.*,
        CAST(FLOOR(exact_weight) AS BIGINT) AS whole_weight,
        budget - SUM(FLOOR(exact_weight)) OVER () AS spare,
        ROW_NUMBER() OVER (
            ORDER BY IF(exact_weight < cap, 0, 1), exact_weight - FLOOR(exact_weight) DESC, fees DESC, asset0, asset1
        ) AS spare_turn
    FROM exact_weights
),

allocations AS (
    SELECT
        'production' AS bucket, IF(pair_role = 'hub', 1, 2) AS section, role_rank AS priority_rank,
        asset0, asset1, symbol0, symbol1,
        whole_weight + IF(spare_turn <= spare AND whole_weight < cap, 1, 0) AS weight, cap,
        fee_centibps, confidence, momentum, fees, volume, trend,
        'Weighted by the fees that the pair earned in the last 7 days, up to its cap.' AS reason
    FROM floored
    UNION ALL
    SELECT
        'infrastructure', 3, 1,
        stonx, usdg, 'STONX', 'USDG',
        500, 500,
        2000, 'policy', 'infrastructure floor', NULL, NULL, NULL,
        'A fixed weight that keeps a market for STONX itself.'
    FROM known
    UNION ALL
    SELECT
        'exploration', 4, place,
        asset0, asset1, symbol0, symbol1,
        500 / members + IF(place <= 500 % members, 1, 0), (499 + members) / members,
        fee_centibps, confidence, momentum, fees, volume, trend,
        'An equal part of a small budget that tries the best-earning ETH pairs.'
    FROM experiments
),

scaled AS (
    SELECT allocations.*, CAST(fee_centibps AS DECIMAL(5, 0)) * DECIMAL '18446744073709551616' AS fee_numerator
    FROM allocations
    WHERE weight > 0
)

SELECT
    bucket AS allocation_bucket,
    priority_rank,
    symbol0 || '/' || symbol1 AS pair,
    '0x' || LOWER(TO_HEX(asset0)) AS asset0_address,
    symbol0 AS asset0_symbol,
    '0x' || LOWER(TO_HEX(asset1)) AS asset1_address,
    symbol1 AS asset1_symbol,
    weight AS target_weight_bps,
    cap AS allocation_cap_bps,
    SUM(weight) OVER () AS plan_total_weight_bps,
    fee_centibps / 1e2 AS suggested_swap_fee_bps,
    -- Decimal division rounds to nearest, so the remainder is taken off first.
    CAST(CAST((fee_numerator - fee_numerator % 1000000) / 1000000 AS DECIMAL(38, 0)) AS VARCHAR)
        AS suggested_swap_fee_q64,
    fees AS last_7d_gross_fees_usd,
    volume AS last_7d_volume_usd,
    trend AS recent_vs_prior_fee_trend_pct,
    momentum AS momentum_flag,
    confidence AS evidence_confidence,
    reason AS allocation_reason
FROM scaled
ORDER BY section, weight DESC, priority_rank

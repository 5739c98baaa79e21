//! The Sugar lenses, from velodrome-finance/sugar. A wallet decodes exactly, so every field is here, in order.

use plansmith_sdk::prelude::*;

sol! {
    struct Position {
        uint256 id;
        address lp;
        uint256 liquidity;
        uint256 staked;
        uint256 amount0;
        uint256 amount1;
        uint256 staked0;
        uint256 staked1;
        uint256 unstaked_earned0;
        uint256 unstaked_earned1;
        uint256 emissions_earned;
        int24 tick_lower;
        int24 tick_upper;
        uint160 sqrt_ratio_lower;
        uint160 sqrt_ratio_upper;
        address locker;
        uint32 unlocks_at;
        address alm;
    }

    struct Vote {
        address lp;
        uint256 weight;
    }

    struct VeNFT {
        uint256 id;
        address account;
        uint8 decimals;
        uint128 amount;
        uint256 voting_amount;
        uint256 governance_amount;
        uint256 rebase_amount;
        uint256 expires_at;
        uint256 voted_at;
        Vote[] votes;
        address token;
        bool permanent;
        uint256 delegate_id;
        uint256 managed_id;
    }

    struct EpochReward {
        address token;
        uint256 amount;
    }

    struct LpEpoch {
        uint256 ts;
        address lp;
        uint256 votes;
        uint256 emissions;
        EpochReward[] bribes;
        EpochReward[] fees;
    }

    struct Reward {
        uint256 venft_id;
        address lp;
        uint256 amount;
        address token;
        address fee;
        address bribe;
    }

    function count() external view returns (uint256);
    function all(uint256 _limit, uint256 _offset, uint256 _filter) external view;
    function positions(uint256 _limit, uint256 _offset, address _account) external view returns (Position[]);

    function byAccount(address _account) external view returns (VeNFT[]);
    function byId(uint256 _id) external view returns (VeNFT);

    function epochsLatest(uint256 _limit, uint256 _offset) external view returns (LpEpoch[]);
    function epochsByAddress(uint256 _limit, uint256 _offset, address _address) external view returns (LpEpoch[]);
    function rewards(uint256 _limit, uint256 _offset, uint256 _venft_id) external view returns (Reward[]);
    function rewardsByAddress(uint256 _venft_id, address _pool) external view returns (Reward[]);
}

/// The `Lp` rows that `all` returns. They have more fields than a `sol!` struct can.
const POOL_FIELDS: [(&str, &str); 32] = [
    ("address", "lp"),
    ("string", "symbol"),
    ("uint8", "decimals"),
    ("uint256", "liquidity"),
    ("int24", "type"),
    ("int24", "tick"),
    ("uint160", "sqrt_ratio"),
    ("address", "token0"),
    ("uint256", "reserve0"),
    ("uint256", "staked0"),
    ("address", "token1"),
    ("uint256", "reserve1"),
    ("uint256", "staked1"),
    ("address", "gauge"),
    ("uint256", "gauge_liquidity"),
    ("bool", "gauge_alive"),
    ("address", "fee"),
    ("address", "bribe"),
    ("address", "factory"),
    ("uint256", "emissions"),
    ("address", "emissions_token"),
    ("uint256", "emissions_cap"),
    ("uint256", "pool_fee"),
    ("uint256", "unstaked_fee"),
    ("uint256", "token0_fees"),
    ("uint256", "token1_fees"),
    ("uint256", "locked"),
    ("uint256", "emerging"),
    ("uint32", "created_at"),
    ("address", "nfpm"),
    ("address", "alm"),
    ("address", "root"),
];

pub(super) fn decode_pools() -> Decode {
    let components = POOL_FIELDS.map(|(ty, name)| json!({ "name": name, "type": ty }));
    let mut decode = Decode::function::<allCall>();
    decode.0["abi"][0]["outputs"] = json!([{ "name": "", "type": "tuple[]", "components": components }]);
    decode
}

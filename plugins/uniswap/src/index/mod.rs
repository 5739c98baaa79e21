//! The four tools that ask the GraphQL API behind Uniswap's web application.

mod gateway;
mod key_recovery;

use plansmith_sdk::prelude::*;

use crate::args::Version;
use crate::deployment::Deployment;
use gateway::Query;
pub(crate) use gateway::upstream;

const ROW: &str = "id protocolVersion token0 { address chain symbol name decimals } \
    token1 { address chain symbol name decimals } totalLiquidity { value } txCount \
    volume24h: cumulativeVolume(duration: DAY) { value }";

/// The API's names for one version's pools.
struct Names {
    list_root: &'static str,
    single_root: &'static str,
    pool_argument: &'static str,
    extra_fields: &'static str,
}

fn names(version: Version) -> Names {
    let (list_root, single_root, pool_argument, extra_fields) = match version {
        Version::V2 => ("topV2Pairs", "v2Pair", "address", "address"),
        Version::V3 => ("topV3Pools", "v3Pool", "address", "address feeTier"),
        Version::V4 => ("topV4Pools", "v4Pool", "poolId", "poolId feeTier tickSpacing isDynamicFee hook { address }"),
    };
    Names { list_root, single_root, pool_argument, extra_fields }
}

/// Uniswap pools ranked by TVL, from an index that lags and may omit pools. A V4 row's pool_key is proven by hash, or
/// null.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Discover {
    chain_id: ChainId,
    version: Version,
    /// Only pools that hold this token
    token_address: Option<Address>,
    #[serde(default = "default_rows")]
    #[schemars(range(min = 1, max = 100))]
    first: u8,
    /// Last row's totalLiquidity.value, for the next page
    #[schemars(range(min = 0))]
    tvl_cursor: Option<f64>,
}

fn default_rows() -> u8 {
    20
}

pub(crate) fn discover(args: Discover) -> Result<Value> {
    let Names { list_root, extra_fields, .. } = names(args.version);
    Query::new(list_root, Deployment::on(args.chain_id)?)
        .argument("first", "Int!", json!(args.first))
        .argument("tokenFilter", "String", json!(args.token_address))
        .argument("tvlCursor", "Float", json!(args.tvl_cursor))
        .select(&format!("{ROW} {extra_fields}"))
}

#[derive(Deserialize, JsonSchema)]
struct Location {
    chain_id: ChainId,
    /// Pool address (V2, V3) or bytes32 pool id (V4)
    #[schemars(regex(pattern = r"^0x([0-9a-fA-F]{40}|[0-9a-fA-F]{64})$"))]
    pool: String,
}

impl Location {
    fn query(&self, version: Version) -> Result<Query> {
        let chain = Deployment::on(self.chain_id)?;
        let (digits, rule) = match version {
            Version::V2 | Version::V3 => (40, "pool must be a 20-byte address in V2 and V3"),
            Version::V4 => (64, "pool must be a 32-byte pool id in V4"),
        };
        if self.pool.len() != "0x".len() + digits {
            return Err(Error::new("invalid_uniswap_pool", rule));
        }
        let Names { single_root, pool_argument, .. } = names(version);
        Ok(Query::new(single_root, chain).argument(pool_argument, "String!", json!(self.pool)))
    }
}

/// One Uniswap pool's indexed tokens, TVL, volume and supplies; null if the index lacks it. Not live state.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Pool {
    #[serde(flatten)]
    location: Location,
    version: Version,
}

pub(crate) fn pool(Pool { location, version }: Pool) -> Result<Value> {
    location.query(version)?.select(&format!("{ROW} {} token0Supply token1Supply", names(version).extra_fields))
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Duration {
    Hour,
    Day,
    #[default]
    Week,
    Month,
    Year,
    Max,
}

/// A Uniswap pool's indexed price and USD volume history. A null series failed; it does not mean zero.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Charts {
    #[serde(flatten)]
    location: Location,
    version: Version,
    #[serde(default)]
    duration: Duration,
}

pub(crate) fn charts(Charts { location, version, duration }: Charts) -> Result<Value> {
    location.query(version)?.variable("duration", "HistoryDuration!", json!(duration)).select(
        "id priceHistory(duration: $duration) { timestamp token0Price token1Price } \
         historicalVolume(duration: $duration) { timestamp value }",
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum TickedVersion {
    V3,
    V4,
}

/// A page of a Uniswap pool's initialized ticks, from the index.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Ticks {
    #[serde(flatten)]
    location: Location,
    version: TickedVersion,
    #[serde(default = "default_ticks")]
    #[schemars(range(min = 1, max = 1000))]
    first: u16,
    #[serde(default)]
    #[schemars(range(max = 100_000))]
    skip: u32,
}

fn default_ticks() -> u16 {
    100
}

pub(crate) fn ticks(Ticks { location, version, first, skip }: Ticks) -> Result<Value> {
    let version = match version {
        TickedVersion::V3 => Version::V3,
        TickedVersion::V4 => Version::V4,
    };
    let fields = "tickIdx liquidityGross liquidityNet price0 price1";
    location.query(version)?.select(&format!("id ticks(first: {first}, skip: {skip}) {{ {fields} }}"))
}

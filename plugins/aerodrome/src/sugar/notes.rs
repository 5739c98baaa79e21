//! How to read and page each dataset.

use super::Dataset;

impl Dataset {
    pub(super) fn note(self) -> &'static str {
        match self {
            Self::Pools => {
                "type is 0 for a stable pool, -1 for a volatile one, and a Slipstream pool's tick spacing otherwise. \
                 Plans work on 0 and -1 only. With gauge_alive false, a pool still trades but earns no AERO."
            }
            Self::Positions => {
                "In a v2 row (id 0), liquidity is the LP balance in the wallet and staked the one in the gauge: add \
                 them for the total. A Slipstream row's id is its NFT's. Unstaked Slipstream positions may be missing."
            }
            Self::VenftsByAccount | Self::VenftById => {
                "An NFT whose voted_at is in this epoch has used its vote. One with a nonzero managed_id is inside a \
                 managed NFT, where it cannot vote or be withdrawn."
            }
            Self::LatestEpochs | Self::PoolEpochs => {
                "emissions is a rate per second. A pool's newest epoch comes first, and its figures are still changing."
            }
            Self::VenftRewards | Self::VenftPoolRewards => {
                "Each row has either a fee or a bribe contract, and zero for the other. Collect the tokens of each \
                 contract for prepare_aerodrome_incentive_claim."
            }
        }
    }

    pub(super) fn paging(self) -> String {
        const SCAN: &str = "limit and offset count pools scanned, not rows returned, and Base has tens of thousands. \
            An empty page proves nothing: add limit to offset until it reaches pool_count, from the pools dataset.";
        const SHORTCUT: &str = "For rewards in known pools, venft_pool_rewards needs no scan.";
        match self {
            Self::Pools => "Add limit to offset until it reaches pool_count. 500 pools are about 560 KB.".to_owned(),
            Self::Positions | Self::LatestEpochs => {
                format!("{SCAN} A call stops at 200 rows: repeat a full page with a smaller limit. {SHORTCUT}")
            }
            Self::VenftRewards => format!("{SCAN} {SHORTCUT}"),
            Self::PoolEpochs => "limit and offset count epochs, from the newest. A call gives at most 200.".to_owned(),
            Self::VenftsByAccount | Self::VenftById | Self::VenftPoolRewards => "There is only one page.".to_owned(),
        }
    }
}

//! The token standards that most plans touch.

use crate::{Address, ChainId, address};

pub use interfaces::{IERC20, IERC721, IERC4626};

#[allow(missing_docs)]
mod interfaces {
    crate::sol! {
        interface IERC20 {
            function approve(address spender, uint256 amount) external returns (bool);
            function transfer(address to, uint256 amount) external returns (bool);
            function balanceOf(address account) external view returns (uint256);
            function allowance(address owner, address spender) external view returns (uint256);
        }

        interface IERC721 {
            function ownerOf(uint256 tokenId) external view returns (address owner);
        }

        interface IERC4626 {
            function deposit(uint256 assets, address receiver) external returns (uint256 shares);
            function withdraw(uint256 assets, address receiver, address owner) external returns (uint256 shares);
            function redeem(uint256 shares, address receiver, address owner) external returns (uint256 assets);
        }
    }
}

/// Tokens whose `approve` reverts unless the old or the new allowance is zero: USDT, LDO and CRV on Ethereum.
const NEEDS_RESET: [(u64, Address); 3] = [
    (1, address!("0xdAC17F958D2ee523a2206206994597C13D831ec7")),
    (1, address!("0x5A98FcBEA516Cf06857215779Fd812CA3beF1B32")),
    (1, address!("0xD533a949740bb3306d119CC777fa900bA034cd52")),
];

/// Whether an approval of `token` must be preceded by one of zero.
pub fn needs_reset(chain_id: ChainId, token: Address) -> bool {
    NEEDS_RESET.contains(&(chain_id.0, token))
}

//! One transfer, and the call that makes it.

use plansmith_sdk::erc20::IERC20;
use plansmith_sdk::prelude::*;

pub(super) const CONTRACT: &str = "transferred_token";

sol! {
    interface IERC721 {
        function transferFrom(address from, address to, uint256 tokenId);
        function safeTransferFrom(address from, address to, uint256 tokenId);
        function safeTransferFrom(address from, address to, uint256 tokenId, bytes data);
    }

    interface IERC1155 {
        function safeTransferFrom(address from, address to, uint256 id, uint256 amount, bytes data);
    }
}

/// It has no address: the caller names each token.
pub(super) fn contract() -> Contract {
    Contract::new(CONTRACT, "Token")
        .calls::<IERC20::transferCall>()
        .calls::<IERC721::transferFromCall>()
        .calls::<IERC721::safeTransferFrom_0Call>()
        .calls::<IERC721::safeTransferFrom_1Call>()
        .calls::<IERC1155::safeTransferFromCall>()
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Native,
    Erc20,
    Erc721,
    Erc1155,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Transfer {
    pub(super) kind: Kind,
    pub(super) recipient: Address,
    /// Address; not for native
    pub(super) token: Option<Address>,
    /// Base units; not for erc721
    amount: Option<Amount>,
    /// Decimal; erc721 and erc1155
    token_id: Option<Uint>,
    /// Default true. False, for erc721 without data, skips the receiver check
    safe: Option<bool>,
    /// Hex for an NFT's receiver
    data: Option<HexBytes>,
}

impl Transfer {
    /// Its step, or the rule that it breaks.
    pub(super) fn step(&self, sender: Address) -> Result<Step, &'static str> {
        if self.recipient.is_zero() || self.token == Some(Address::ZERO) {
            return Err("recipient and token must not be the zero address");
        }
        let (from, to) = (*sender, *self.recipient);
        let (amount, id) = (self.amount.map(Amount::get), self.token_id.map(Uint::get));
        let data = self.data.clone().map(|data| data.0);
        match (self.kind, self.token, amount, id, self.safe, data) {
            (Kind::Native, None, Some(amount), None, None, None) => {
                Ok(Step::raw(self.recipient, Vec::new()).value(amount))
            }
            (Kind::Native, ..) => Err("native takes recipient and amount, and nothing else"),
            (Kind::Erc20, Some(token), Some(amount), None, None, None) => {
                Ok(Step::call(token, &IERC20::transferCall { to, amount }))
            }
            (Kind::Erc20, ..) => Err("erc20 takes token, recipient and amount, and nothing else"),
            (Kind::Erc721, Some(token), None, Some(id), safe, data) => match (safe.unwrap_or(true), data) {
                (true, None) => Ok(Step::call(token, &IERC721::safeTransferFrom_0Call { from, to, tokenId: id })),
                (true, Some(data)) => {
                    Ok(Step::call(token, &IERC721::safeTransferFrom_1Call { from, to, tokenId: id, data }))
                }
                (false, None) => Ok(Step::call(token, &IERC721::transferFromCall { from, to, tokenId: id })),
                (false, Some(_)) => Err("only a safe transfer carries data"),
            },
            (Kind::Erc721, ..) => Err("erc721 needs token and token_id, and takes no amount"),
            (Kind::Erc1155, Some(token), Some(amount), Some(id), None | Some(true), data) => {
                let data = data.unwrap_or_default();
                Ok(Step::call(token, &IERC1155::safeTransferFromCall { from, to, id, amount, data }))
            }
            (Kind::Erc1155, ..) => Err("erc1155 needs token, token_id and amount, and is always safe"),
        }
    }

    /// None for an NFT.
    pub(super) fn fungible_amount(&self) -> Option<U256> {
        self.amount.filter(|_| matches!(self.kind, Kind::Native | Kind::Erc20)).map(Amount::get)
    }
}

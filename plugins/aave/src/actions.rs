//! The six preparations.

use plansmith_sdk::prelude::*;

use crate::markets::{Market, Reserve};
use crate::pool::IPool;

const NO_REFERRAL: u16 = 0;
const VARIABLE_RATE: u8 = 2;
/// The amount that a withdrawal or a repayment reads as "all of it".
const EVERYTHING: U256 = U256::MAX;

#[derive(Deserialize, JsonSchema)]
struct Account {
    chain_id: ChainId,
    sender: Address,
    /// A market's Pool address; default the chain's main market
    pool: Option<Address>,
}

#[derive(Deserialize, JsonSchema)]
struct Holding {
    #[serde(flatten)]
    account: Account,
    /// A reserve's underlying token address
    asset: Address,
}

/// A [`Holding`] that is in the table.
struct Position {
    sender: Address,
    market: &'static Market,
    reserve: &'static Reserve,
}

impl Holding {
    fn locate(self) -> Result<Position> {
        let market = Market::find(self.account.chain_id, self.account.pool)?;
        Ok(Position { sender: self.account.sender, market, reserve: market.reserve(self.asset)? })
    }
}

impl Position {
    fn asset(&self) -> Address {
        self.reserve.underlying
    }

    fn call(&self, call: &impl SolCall) -> Plan {
        Plan::new(self.market.chain_id, self.sender).call(self.market.pool, call)
    }

    /// A call in which the Pool takes up to `amount` of the asset from the sender.
    fn funded_call(&self, amount: U256, call: &impl SolCall) -> Plan {
        let pool = self.market.pool;
        Plan::new(self.market.chain_id, self.sender).approve(self.asset(), pool, amount).call(pool, call)
    }

    fn prepare(&self, plan: Plan, action: &str) -> Result<Prepared> {
        let Self { market, reserve, .. } = self;
        Ok(plan
            .prepare(action)?
            .request(json!({ "market": market.name, "pool": market.pool, "asset": reserve.underlying, "reserve_symbol": reserve.symbol }))
            .details(json!({
                "pool": market.pool,
                "pool_addresses_provider": market.pool_addresses_provider,
                "reserve": reserve,
                "server_network_access": "none",
                "live_state_not_queried": true,
                "exact_wallet_simulation_required": true,
            })))
    }
}

/// Supply a token to Aave V3 for aTokens, with an exact approval and its cleanup. Wrap a native coin first.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Supply {
    #[serde(flatten)]
    holding: Holding,
    /// In the asset's base units
    amount: Amount,
    /// Address that gets the aTokens; default sender
    on_behalf_of: Option<Address>,
}

pub(crate) fn supply(Supply { holding, amount, on_behalf_of }: Supply) -> Result<Prepared> {
    let position = holding.locate()?;
    let holder = recipient_or(on_behalf_of, position.sender, "on_behalf_of")?;
    let asset = position.asset();
    let call =
        IPool::supplyCall { asset: *asset, amount: amount.get(), onBehalfOf: *holder, referralCode: NO_REFERRAL };
    let plan = position.funded_call(amount.get(), &call).spends(asset, amount.get());
    let prepared = position.prepare(plan, "aave_v3_supply")?;
    Ok(prepared.request(json!({ "amount": amount, "on_behalf_of": holder })).details(json!({
        "referral_code": NO_REFERRAL,
        "exact_approval_then_cleanup": true,
        "recipient_receives_a_tokens": holder,
    })))
}

/// Withdraw a supplied token from Aave V3, burning the sender's aTokens. It may lower the health factor.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Withdraw {
    #[serde(flatten)]
    holding: Holding,
    /// In the asset's base units. 2^256-1, in decimal, takes all; an exact balance leaves dust
    amount: Amount,
    /// Address that is paid; default sender
    recipient: Option<Address>,
}

pub(crate) fn withdraw(Withdraw { holding, amount, recipient }: Withdraw) -> Result<Prepared> {
    let position = holding.locate()?;
    let recipient = recipient_or(recipient, position.sender, "recipient")?;
    let plan = position.call(&IPool::withdrawCall { asset: *position.asset(), amount: amount.get(), to: *recipient });
    let prepared = position.prepare(plan, "aave_v3_withdraw")?;
    Ok(prepared.request(json!({ "amount": amount, "recipient": recipient })).details(json!({
        "maximum_uint256_withdraws_available_balance": true,
        "requires_sufficient_a_token_balance": true,
    })))
}

/// Borrow from Aave V3 at the variable rate; the sender is paid. Debt lowers the health factor and risks liquidation.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Borrow {
    #[serde(flatten)]
    holding: Holding,
    /// In the asset's base units
    amount: Amount,
    /// Address that takes the debt; default sender. Another must have delegated credit to the sender
    on_behalf_of: Option<Address>,
}

pub(crate) fn borrow(Borrow { holding, amount, on_behalf_of }: Borrow) -> Result<Prepared> {
    let position = holding.locate()?;
    let debtor = recipient_or(on_behalf_of, position.sender, "on_behalf_of")?;
    let call = IPool::borrowCall {
        asset: *position.asset(),
        amount: amount.get(),
        interestRateMode: U256::from(VARIABLE_RATE),
        referralCode: NO_REFERRAL,
        onBehalfOf: *debtor,
    };
    let plan = position.call(&call).spends(position.asset(), amount.get());
    Ok(with_debt(position.prepare(plan, "aave_v3_borrow")?, amount, debtor).details(json!({
        "referral_code": NO_REFERRAL,
        "delegated_borrow_requires_prior_variable_debt_delegation": debtor != position.sender,
    })))
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum FundingSource {
    #[default]
    Underlying,
    AToken,
}

/// Repay variable-rate Aave V3 debt with the token itself (exact approval, then cleanup) or with its aTokens.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Repay {
    #[serde(flatten)]
    holding: Holding,
    /// In the asset's base units. 2^256-1, in decimal, repays all; an exact debt leaves dust
    amount: Amount,
    /// Address whose debt falls; default sender. For another, neither a_token nor 2^256-1 works
    on_behalf_of: Option<Address>,
    #[serde(default)]
    funding_source: FundingSource,
}

pub(crate) fn repay(Repay { holding, amount, on_behalf_of, funding_source }: Repay) -> Result<Prepared> {
    let position = holding.locate()?;
    let debtor = recipient_or(on_behalf_of, position.sender, "on_behalf_of")?;
    let (asset, most, rate_mode) = (position.asset(), amount.get(), U256::from(VARIABLE_RATE));
    if debtor != position.sender && (funding_source == FundingSource::AToken || most == EVERYTHING) {
        let message = "another account's debt can be repaid only with funding_source underlying and an exact amount";
        return Err(Error::new("unsupported_repay_combination", message));
    }
    let plan = match funding_source {
        FundingSource::Underlying => position.funded_call(
            most,
            &IPool::repayCall { asset: *asset, amount: most, interestRateMode: rate_mode, onBehalfOf: *debtor },
        ),
        FundingSource::AToken => {
            position.call(&IPool::repayWithATokensCall { asset: *asset, amount: most, interestRateMode: rate_mode })
        }
    };
    // An aToken is worth one unit of its asset, so both sources are stated in the asset.
    let plan = if most == EVERYTHING { plan.spends_unvalued(asset) } else { plan.spends(asset, most) };
    let prepared = with_debt(position.prepare(plan, "aave_v3_repay")?, amount, debtor);
    Ok(prepared.request(json!({ "funding_source": funding_source })).details(json!({
        "maximum_uint256_repays_available_debt": true,
        "exact_approval_then_cleanup": funding_source == FundingSource::Underlying,
    })))
}

fn with_debt(prepared: Prepared, amount: Amount, debtor: Address) -> Prepared {
    prepared
        .request(json!({ "amount": amount, "on_behalf_of": debtor }))
        .details(json!({ "interest_rate_mode": "variable", "interest_rate_mode_value": VARIABLE_RATE }))
}

/// Turn a supplied Aave V3 asset on or off as collateral. Off lowers the health factor, and reverts if debt needs it.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Collateral {
    #[serde(flatten)]
    holding: Holding,
    use_as_collateral: bool,
}

pub(crate) fn collateral(Collateral { holding, use_as_collateral }: Collateral) -> Result<Prepared> {
    let position = holding.locate()?;
    let call =
        IPool::setUserUseReserveAsCollateralCall { asset: *position.asset(), useAsCollateral: use_as_collateral };
    Ok(position
        .prepare(position.call(&call), "aave_v3_set_collateral")?
        .request(json!({ "use_as_collateral": use_as_collateral }))
        .details(json!({ "can_change_health_factor": true, "disabling_can_revert_when_required_by_open_debt": true })))
}

/// Set the sender's Aave V3 eMode category, which changes borrowing limits and the health factor.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct EMode {
    #[serde(flatten)]
    account: Account,
    /// The market's own id, from Aave's API; 0 leaves eMode
    category_id: u8,
}

pub(crate) fn emode(EMode { account, category_id }: EMode) -> Result<Prepared> {
    let market = Market::find(account.chain_id, account.pool)?;
    Ok(Plan::new(market.chain_id, account.sender)
        .call(market.pool, &IPool::setUserEModeCall { categoryId: category_id })
        .prepare("aave_v3_set_emode")?
        .request(json!({ "market": market.name, "pool": market.pool, "category_id": category_id }))
        .details(json!({
            "pool": market.pool,
            "category_zero_disables_emode": true,
            "category_configuration_not_queried": true,
            "exact_wallet_simulation_required": true,
        })))
}

#[cfg(test)]
mod tests {
    use plansmith_sdk::testing;

    use super::*;

    const USDC: Address = address!("0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913");

    /// The amounts of USDC that the tool's plan states as spent.
    fn stated(tool: &str, amount: U256, funding_source: &str) -> Vec<Option<String>> {
        let arguments = json!({
            "chain_id": "8453",
            "sender": "0x1111111111111111111111111111111111111111",
            "asset": USDC,
            "amount": Uint(amount),
            "funding_source": funding_source,
        });
        testing::call(crate::define, &format!("prepare_aave_v3_{tool}"), &arguments).unwrap();
        let spends = testing::plans().pop().unwrap().spends;
        assert!(spends.iter().all(|outflow| outflow.token == USDC.to_lowercase()));
        spends.into_iter().map(|outflow| outflow.amount).collect()
    }

    #[test]
    fn a_cap_sees_all_but_a_withdrawal_and_cannot_value_a_full_repayment() {
        for source in ["underlying", "a_token"] {
            for tool in ["supply", "borrow", "repay"] {
                assert_eq!(stated(tool, U256::from(7), source), [Some("7".to_owned())], "{tool}");
            }
            assert_eq!(stated("repay", EVERYTHING, source), [None]);
        }
        assert_eq!(stated("withdraw", EVERYTHING, "underlying"), []);
    }
}

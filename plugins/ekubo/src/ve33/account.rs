//! The sender and the VeToken that a plan is for, and the result that the plan tools share.

use plansmith_sdk::alloy_primitives::keccak256;
use plansmith_sdk::alloy_sol_types::SolValue;
use plansmith_sdk::prelude::*;

use super::calls::Call;
use super::values::{VeId, invalid_intent};
use crate::contracts::{Name, STONX};
use crate::pools::PoolKey;

pub(super) const STONX_VE_TOKEN: Address = address!("0x9d7008E169D040B6c0140eb92E7cA82B12643497");

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
pub(super) struct Account {
    pub(super) chain_id: ChainId,
    /// VeToken address
    pub(super) ve_token: Address,
    pub(super) sender: Address,
}

/// A stake token that the VeToken is not known to reject. The zero address is the native coin.
#[derive(Clone, Copy, Serialize)]
pub(super) struct StakeToken(pub(super) Address);

/// A new NFT.
#[derive(Clone, Copy, Debug)]
pub(super) struct Child {
    pub(super) salt: Bytes32,
    pub(super) id: VeId,
}

impl Account {
    /// The id that the sender's next NFT gets from `salt`.
    pub(super) fn id_of(&self, salt: Bytes32) -> VeId {
        VeId::from_hash(keccak256((*self.sender, salt.0, U256::from(self.chain_id.0), *self.ve_token).abi_encode()))
    }

    /// Yields the NFTs of a plan's splits, in step order.
    pub(super) fn children(self, salt_nonce: Bytes32) -> impl FnMut() -> Child {
        let mut count = U256::ZERO;
        move || {
            let salt = Bytes32(keccak256((salt_nonce.0, count).abi_encode()));
            count += U256::ONE;
            Child { salt, id: self.id_of(salt) }
        }
    }

    pub(super) fn stake_token(&self, given: Address) -> Result<StakeToken> {
        // Anyone can sweep a coin sent to its payable functions. On a chain where it has no code, the coin is lost too.
        if self.ve_token == STONX_VE_TOKEN && given != STONX && (self.is_known() || given.is_zero()) {
            return Err(invalid_intent(format!("stake_token must be STONX, {STONX}, for this ve_token")));
        }
        Ok(StakeToken(given))
    }

    /// Who gets claimed fees.
    pub(super) fn recipient(&self, given: Option<Address>) -> Result<Address> {
        let recipient = recipient_or(given, self.sender, "recipient")?;
        if recipient == self.ve_token {
            return Err(Error::new("invalid_recipient", "recipient is the VeToken itself, so the fees would be lost"));
        }
        Ok(recipient)
    }

    pub(super) fn claim(&self, id: VeId, key: PoolKey, recipient: Address) -> Call {
        if recipient == self.sender { Call::Claim(id, key) } else { Call::ClaimFor(id, key, recipient) }
    }

    /// Issues a plan that takes nothing from the sender.
    pub(super) fn prepare(&self, action: &str, calls: &[Call]) -> Result<Prepared> {
        self.finish(Plan::new(self.chain_id, self.sender), action, calls, false)
    }

    /// Issues a plan that pays for its stakes.
    pub(super) fn prepare_paid(&self, action: &str, calls: &[Call], StakeToken(token): StakeToken) -> Result<Prepared> {
        let amount: U256 = calls.iter().map(|call| U256::from(call.cost())).sum();
        let plan = Plan::new(self.chain_id, self.sender).spends(token, amount);
        let (plan, approval_scope, value) = if token.is_zero() {
            (plan, Value::Null, amount)
        } else {
            let scope = json!({ "token": token, "spender": self.ve_token, "exact_amount": Uint(amount) });
            (plan.approve_spent(token, self.ve_token, amount), scope, U256::ZERO)
        };
        Ok(self.finish(plan, action, calls, token.is_zero())?.with(json!({
            "stake_token": token,
            "approval_scope": approval_scope,
            "transaction_value": Uint(value),
        })))
    }

    fn finish(&self, plan: Plan, action: &str, calls: &[Call], pays_native: bool) -> Result<Prepared> {
        if self.ve_token.is_zero() {
            return Err(invalid_intent("ve_token is the zero address"));
        }
        let step = |call: &Call| {
            Step::raw(self.ve_token, call.encode()).value(U256::from(if pays_native { call.cost() } else { 0 }))
        };
        let prepared = calls.iter().map(step).fold(plan, Plan::step).prepare(action)?;
        let prepared = prepared.request(json!({ "ve_token": self.ve_token })).with(json!({
            "client_execution": {
                "must_revalidate_before_signing": true,
                "instruction": "Run any reads under onchain_validation, then simulate the plan just before signing.",
            },
        }));
        let warning = "ve_token is not a known Ekubo deployment on this chain, and nothing about it was checked. \
                       Tell the user: it receives any stake, and a coin sent to an address without code is lost.";
        Ok(if self.is_known() { prepared } else { prepared.with(json!({ "ve_token_warning": warning })) })
    }

    fn is_known(&self) -> bool {
        Name::VeToken.is_at(self.chain_id, self.ve_token)
    }
}

/// A result whose `schema_version` is not the usual one.
pub(super) fn versioned(prepared: &Prepared, schema_version: &str) -> Value {
    let mut result = json!(prepared);
    result["schema_version"] = schema_version.into();
    result
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contracts::STONX_CHAIN;

    const SENDER: Address = address!("0x1111111111111111111111111111111111111111");
    const ACCOUNT: Account = Account { chain_id: STONX_CHAIN, ve_token: STONX_VE_TOKEN, sender: SENDER };

    #[test]
    fn the_first_child_of_nonce_one_has_its_known_salt_and_id() {
        let child = ACCOUNT.children(Bytes32(B256::with_last_byte(1)))();
        assert_eq!(child.salt.to_string(), "0xada5013122d395ba3c54772283fb069b10426056ef8ca54750cb9bb552a59e7d");
        assert_eq!(child.id.to_string(), "6051692438608060913274627601709481841922044856238354488943");
    }

    #[test]
    fn the_stonx_address_never_takes_the_native_coin() {
        for chain in [4663, 46630, 1] {
            let account = Account { chain_id: ChainId(chain), ..ACCOUNT };
            assert_eq!(account.is_known(), chain != 1);
            assert!(account.stake_token(Address::ZERO).is_err() && account.stake_token(STONX).is_ok());
        }
    }
}

//! One claim of all the sender's rewards on a chain.

use std::collections::BTreeSet;

use plansmith_sdk::error_abis;
use plansmith_sdk::prelude::*;

use crate::distributor::{DISTRIBUTOR, IDistributor, check_chain};
use crate::tree;

/// The Distributor records what was claimed in a `uint208`.
const AMOUNT_BITS: usize = 208;

const GATES: &str = "Run the reads before sending. 1: merkle_root must equal expected_merkle_root, or fetch the \
    rewards and prepare again. 2: each claimed_<i>.amount must be below that reward's cumulative_amount; equal pays \
    nothing and above reverts. 3: a nonzero claim_recipient_<i>, or else claim_recipient_default, gets the tokens, so \
    tell the user before they authorize.";

/// Claim the sender's Merkl rewards on one chain in one call. The server cannot tell whether the proofs are current:
/// send only if the returned reads pass the checks in onchain_validation.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Claim {
    chain_id: ChainId,
    /// Address that earned the rewards
    sender: Address,
    /// Up to 32 distinct tokens, copied from one response of Merkl's API
    #[schemars(length(min = 1, max = 32))]
    rewards: Vec<Reward>,
}

#[derive(Deserialize, JsonSchema)]
struct Reward {
    token: Address,
    /// The API's cumulative amount in base units. Never subtract claimed or add pending
    amount: Amount,
    /// In the API's order; may be empty
    #[schemars(length(max = 64))]
    proofs: Vec<Bytes32>,
}

pub(crate) fn prepare(claim: Claim) -> Result<Prepared> {
    check_chain(claim.chain_id)?;
    claim.check_rewards()?;
    let root = claim.common_root()?;
    let echo = |Reward { token, amount, proofs }: &Reward| {
        let proof_length = proofs.len();
        json!({ "token": token, "cumulative_amount": amount, "proof_length": proof_length })
    };
    let step = Step::call(DISTRIBUTOR, &claim.call()).reverts_with(error_abis(IDistributor::abi::errors()));
    Plan::new(claim.chain_id, claim.sender)
        .step(step)
        .prepare("merkl_claim_rewards")?
        .request(json!({ "distributor": DISTRIBUTOR, "rewards": claim.rewards.iter().map(echo).collect::<Value>() }))
        .details(json!({
            "distributor": DISTRIBUTOR,
            "server_network_access": "none",
            "derived_merkle_root": root,
            "derived_root_meaning": "Where these proofs lead. Wrong arguments lead to a root too, so it counts only if \
                the merkle_root read gives the same.",
            "token_count": claim.rewards.len(),
            "amounts_are_cumulative_not_deltas": true,
            "transfers_amount_minus_already_claimed": true,
            "claiming_for_self_requires_no_operator": true,
        }))
        .validation(json!({ "expected_merkle_root": root }))
        .checked_by(claim.reads(), GATES)
}

impl Claim {
    fn check_rewards(&self) -> Result<()> {
        let mut seen = BTreeSet::new();
        for (index, Reward { token, amount, .. }) in self.rewards.iter().enumerate() {
            let refuse = |code, problem| Err(Error::new(code, format!("rewards[{index}].{problem}")));
            if token.is_zero() {
                return refuse("invalid_token", "token is the zero address");
            }
            if !seen.insert(token) {
                return refuse("duplicate_token", "token is listed twice: a token has one cumulative amount");
            }
            if amount.get().bit_len() > AMOUNT_BITS {
                return refuse("integer_overflow", "amount must be below 2^208");
            }
        }
        Ok(())
    }

    /// A chain enforces one root at a time, so a batch with several can only revert.
    fn common_root(&self) -> Result<B256> {
        let root =
            |reward: &Reward| tree::fold(tree::leaf(self.sender, reward.token, reward.amount.get()), &reward.proofs);
        let mut seen = BTreeSet::new();
        let roots: Vec<_> = self.rewards.iter().map(root).filter(|root| seen.insert(*root)).collect();
        match roots[..] {
            [root] => Ok(root),
            _ => Err(Error::new(
                "inconsistent_merkle_roots",
                "rewards lead to different Merkle roots. Fetch all of them again in one request for this sender, and \
                 pass each amount and its proofs unchanged",
            )
            .details(json!({ "derived_roots": roots }))),
        }
    }

    fn call(&self) -> IDistributor::claimCall {
        let rewards = || self.rewards.iter();
        IDistributor::claimCall {
            users: vec![*self.sender; self.rewards.len()],
            tokens: rewards().map(|reward| *reward.token).collect(),
            amounts: rewards().map(|reward| reward.amount.get()).collect(),
            proofs: rewards().map(|reward| reward.proofs.iter().map(|node| node.0).collect()).collect(),
        }
    }

    fn reads(&self) -> Reads {
        let user = *self.sender;
        let recipient = |token: Address| IDistributor::claimRecipientCall { user, token: *token };
        let mut reads = Reads::new(self.chain_id)
            .from(self.sender)
            .call("merkle_root", DISTRIBUTOR, &IDistributor::getMerkleRootCall {})
            .call("end_of_dispute_period", DISTRIBUTOR, &IDistributor::endOfDisputePeriodCall {})
            .call("disputer", DISTRIBUTOR, &IDistributor::disputerCall {});
        for (index, &Reward { token, .. }) in self.rewards.iter().enumerate() {
            reads = reads
                .call(format!("claimed_{index}"), DISTRIBUTOR, &IDistributor::claimedCall { user, token: *token })
                .call(format!("claim_recipient_{index}"), DISTRIBUTOR, &recipient(token));
        }
        reads.call("claim_recipient_default", DISTRIBUTOR, &recipient(Address::ZERO))
    }
}

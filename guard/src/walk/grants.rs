//! The rule on grants: of which token, and to whom. Whether each is closed is settled over the whole plan.

use alloy_primitives::{Address, U256};

use super::{Frame, Walk};
use crate::Rejection;
use crate::abi::{Decoded, leaves};
use crate::inspection::{Fact, Grant, GrantKey};
use crate::manifest::{Book, Function, GrantRule};
use crate::named::NATIVE_ALIAS;

impl Walk<'_> {
    pub(super) fn grants(
        &mut self,
        frame: Frame,
        function: &Function,
        rule: &GrantRule,
        values: &[Decoded],
    ) -> Result<(), Rejection> {
        let columns = [Some(&rule.spender), rule.amount.as_ref(), rule.token.as_ref()]
            .map(|route| route.map(|route| (route.repeats, leaves(&function.inputs, values, &route.positions))));
        let mut lengths = columns.iter().flatten().filter(|(repeats, _)| *repeats).map(|(_, words)| words.len());
        let count = lengths.next().unwrap_or(1);
        if count == 0 || lengths.any(|length| length != count) {
            return Err(Rejection::grants(format!("the lists of `{}` are empty or differ in length", function.name)));
        }
        for row in 0..count {
            self.charge(0)?;
            let [spender, amount, token] = columns.each_ref().map(|column| {
                column.as_ref().and_then(|(repeats, words)| words.get(if *repeats { row } else { 0 }).copied())
            });
            let key = GrantKey {
                token: token.map_or(frame.to, Address::from_word),
                spender: Address::from_word(spender.unwrap_or_default()),
                contract: frame.to,
                book: rule.book,
                closable: frame.by_sender,
            };
            let amount = amount.map_or(U256::ONE, |word| U256::from_be_bytes(word.0));
            if !amount.is_zero() {
                self.check_token(rule, key.token)?;
                self.check_spender(key.spender)?;
                self.trust(key.spender);
            } else if frame.by_sender && frame.depth > 0 {
                // A token with a fallback function accepts a multicall and runs none of it.
                self.unchecked(format!("that {} has a multicall, which closes an approval", self.name(frame.to)));
            }
            if amount.is_zero() && !self.may_spend(key.spender) {
                // ERC-721 reads the same call as an approval of token 0, and an own grant is the manifest's word.
                self.unchecked(format!("that {} of 0 gives {} nothing", function.name, self.name(key.spender)));
            }

            let (step, effect, counted) = (self.step, rule.effect, rule.counted);
            self.facts.push(Fact::Grant(Grant { key, step, effect, amount, counted }));
        }
        Ok(())
    }

    fn check_token(&mut self, rule: &GrantRule, token: Address) -> Result<(), Rejection> {
        if token.is_zero() || token == NATIVE_ALIAS {
            return Err(Rejection::grants(format!("{token} stands for the native coin, which cannot be approved")));
        }
        // A protocol's own grant over itself is declared with the function.
        let is_own = matches!(rule.book, Book::Own(_)) && rule.token.is_none();
        if is_own || self.is_declared(token, |contract| contract.token) || self.named.tokens.contains(&token) {
            return Ok(());
        }
        if self.tool.derived_tokens {
            self.unchecked(format!("the plugin's choice of token {}", self.name(token)));
            return Ok(());
        }
        let line = r#"`"tokens": ["<argument>"]` in the tool's roles, `"token": true` on its contract, or `"derived_tokens": true` on the tool"#;
        Err(Rejection::grants(format!("it approves {token}, which is neither a named nor a declared token"))
            .allow_with(line))
    }

    fn may_spend(&self, spender: Address) -> bool {
        self.is_declared(spender, |contract| contract.spender) || self.named.spenders.contains(&spender)
    }

    fn check_spender(&self, spender: Address) -> Result<(), Rejection> {
        if self.may_spend(spender) {
            return Ok(());
        }
        let chain_id = self.named.chain_id;
        let line = format!(
            r#"`{{"chain_id": {chain_id}, "address": "{spender}"}}` in the `deployments` of a contract with `"spender": true`"#
        );
        let message = format!("it gives an approval to {spender}, which is neither a declared nor a named spender");
        Err(Rejection::grants(message).allow_with(line))
    }
}

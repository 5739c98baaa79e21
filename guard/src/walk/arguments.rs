//! The rules on who is paid and on bytes, applied to each decoded argument.

use alloy_primitives::{Address, B256, U256};

use super::{Frame, Walk};
use crate::abi::{Base, Decoded, Field, Treat, fits};
use crate::inspection::Fact;
use crate::manifest::{Function, Meaning};
use crate::{Rejection, StepReport};

/// The tuple, or parameter list, that an argument is a member of.
#[derive(Clone, Copy)]
struct Scope<'a> {
    frame: Frame,
    function: &'a Function,
    fields: &'a [Field],
    values: &'a [Decoded<'a>],
}

impl Scope<'_> {
    fn place(&self, field: &Field) -> String {
        format!("{}.{}", self.function.name, field.path)
    }

    fn mark(&self, field: &Field, mark: &str) -> String {
        format!(r#"`"marks": {{"{}": "{mark}"}}` on `{}`"#, field.path, self.function.name)
    }

    fn word(&self, position: usize) -> Option<B256> {
        self.values.get(position)?.word()
    }
}

impl Walk<'_> {
    pub(super) fn arguments(
        &mut self,
        frame: Frame,
        function: &Function,
        values: &[Decoded],
        report: &mut StepReport,
    ) -> Result<(), Rejection> {
        let scope = Scope { frame, function, fields: &function.inputs, values };
        match &function.meaning {
            Meaning::Grant(rule) => self.grants(frame, function, rule, values)?,
            Meaning::Transfer { amount, .. } => {
                let amount = amount.and_then(|position| scope.word(position)).map(|word| U256::from_be_bytes(word.0));
                self.facts.push(Fact::Sent { token: frame.to, amount });
            }
            Meaning::Call | Meaning::Multicall => {}
        }
        self.show_arguments(&function.inputs, values, report);
        if function.opaque && !matches!(function.meaning, Meaning::Multicall) {
            return Ok(());
        }
        self.members(scope, &mut report.inner)
    }

    fn members(&mut self, scope: Scope, inner: &mut Vec<StepReport>) -> Result<(), Rejection> {
        let mut members = scope.fields.iter().zip(scope.values);
        members.try_for_each(|(field, value)| self.argument(scope, field, field.dims.len(), value, inner))
    }

    fn argument(
        &mut self,
        scope: Scope,
        field: &Field,
        arrays: usize,
        value: &Decoded,
        inner: &mut Vec<StepReport>,
    ) -> Result<(), Rejection> {
        match (value, &field.treat) {
            (Decoded::Bytes(bytes), Treat::Opaque) if bytes.is_empty() => Ok(()),
            (Decoded::List(items), Treat::Opaque) if items.is_empty() => Ok(()),
            (_, Treat::Opaque) => {
                self.unchecked(format!("{} (opaque)", scope.place(field)));
                Ok(())
            }
            (Decoded::List(items), _) if arrays > 0 => {
                items.iter().try_for_each(|item| self.argument(scope, field, arrays - 1, item, inner))
            }
            (Decoded::List(values), _) => self.members(Scope { fields: field.members(), values, ..scope }, inner),
            (Decoded::Word(word), Treat::HoldsAddress) if !fits(&Base::Address, word) => {
                Err(Rejection::who_is_paid(format!("`{}` holds {word}, which is no address", scope.place(field))))
            }
            (Decoded::Word(word), treat)
                if matches!(field.base, Base::Address) || matches!(treat, Treat::HoldsAddress) =>
            {
                self.address(scope, field, Address::from_word(*word))
            }
            (Decoded::Bytes(bytes), _) if matches!(field.base, Base::Bytes) => self.bytes(scope, field, bytes, inner),
            (Decoded::Word(_) | Decoded::Bytes(_), _) => Ok(()),
        }
    }

    fn address(&mut self, scope: Scope, field: &Field, address: Address) -> Result<(), Rejection> {
        let is_transfer = match scope.function.meaning {
            Meaning::Transfer { to, .. } if scope.fields.get(to).is_some_and(|to| to.path == field.path) => true,
            // The sender gives here, and is not paid.
            Meaning::Transfer { .. } if address == self.named.sender => return Ok(()),
            _ => false,
        };
        // That a forwarder makes just this transfer is the manifest's word.
        let plain = is_transfer && !scope.frame.forwarded;
        let is_constant = match &field.treat {
            Treat::Elsewhere => return Ok(()),
            Treat::Sender if address == self.named.sender => return Ok(()),
            Treat::Sender => return Err(Rejection::grants(format!("the permit is of {address}, not of the sender"))),
            Treat::NotPaid => {
                if !self.is_familiar(address) {
                    self.unchecked(format!("that {} is not paid", scope.place(field)));
                }
                return Ok(());
            }
            Treat::Allowed(constants) => constants.contains(&address),
            Treat::AllowedContract(contract) => {
                self.rules.places(self.named.chain_id, address).any(|place| place.contract == *contract)
            }
            _ => false,
        };
        if !is_constant {
            return self.pay(address, plain, || format!("`{}`", scope.place(field))).map_err(|rejection| {
                let mark = scope.mark(field, "not_paid");
                let role = rejection.allow_with.clone().unwrap_or_default();
                if is_transfer { rejection } else { rejection.allow_with(format!("{role}, or {mark}")) }
            });
        }
        if is_transfer {
            self.facts.push(Fact::Paid { to: address, plain });
        } else if !address.is_zero() {
            self.unchecked(format!("{} is {}, as the manifest allows", scope.place(field), self.name(address)));
        }
        Ok(())
    }

    /// An address that a mark need not vouch for in a review, since the caller already knows its part.
    fn is_familiar(&self, address: Address) -> bool {
        address.is_zero() || address == self.named.sender || self.named.tokens.contains(&address)
    }

    fn bytes(
        &mut self,
        scope: Scope,
        field: &Field,
        bytes: &[u8],
        inner: &mut Vec<StepReport>,
    ) -> Result<(), Rejection> {
        let (frame, function) = (scope.frame, scope.function);
        match field.treat {
            Treat::CallsSelf => {
                // Only a real multicall is known to run its calls, and to run them as the sender.
                let by_sender = frame.by_sender && function.name == "multicall";
                let opaque = frame.opaque || function.opaque;
                inner.push(self.call(
                    Frame { depth: frame.depth + 1, by_sender, opaque, ..frame },
                    bytes,
                    U256::ZERO,
                )?);
            }
            Treat::CallsSibling { target, value } => inner.extend(self.forwarded(scope, field, bytes, target, value)?),
            _ if bytes.is_empty() => {}
            _ if self.named.sent(bytes) => self.unchecked(format!("{} (the caller's bytes)", scope.place(field))),
            _ => {
                let message =
                    format!("`{}` holds {} bytes that the caller did not send", scope.place(field), bytes.len());
                return Err(Rejection::bytes(message).allow_with(scope.mark(field, "opaque")));
            }
        }
        Ok(())
    }

    fn forwarded(
        &mut self,
        scope: Scope,
        field: &Field,
        data: &[u8],
        target: usize,
        value: Option<usize>,
    ) -> Result<Option<StepReport>, Rejection> {
        let to = Address::from_word(scope.word(target).unwrap_or_default());
        let wei = U256::from_be_bytes(value.and_then(|position| scope.word(position)).unwrap_or_default().0);
        // Which number is the value is the manifest's word, so any other might be.
        let may_be_value = |(position, sibling): (usize, &Field)| {
            let is_zero = scope.word(position).is_some_and(|word| word.is_zero());
            matches!(sibling.base, Base::Uint(_)) && Some(position) != value && !is_zero
        };
        if scope.fields.iter().enumerate().any(may_be_value) {
            self.unchecked(format!("the numbers beside {}, which may send value", scope.place(field)));
        }
        let frame = Frame { to, depth: scope.frame.depth + 1, by_sender: false, forwarded: true, opaque: false };
        let known = self.facts.len();
        match self.call(frame, data, wei) {
            Ok(report) => Ok(Some(report)),
            // The mark adds a way to pass: the caller's own bytes to a named recipient pass without it too.
            Err(_) if self.work_left > 0 && self.named.may_be_paid(to) && self.named.sent(data) => {
                self.facts.truncate(known);
                self.facts.push(Fact::Paid { to, plain: false });
                if !wei.is_zero() {
                    self.facts.extend([Fact::Payment(wei), Fact::Native { step: self.step, wei, inner: true }]);
                }
                self.unchecked(format!("{} (the caller's bytes)", scope.place(field)));
                Ok(None)
            }
            Err(rejection) => Err(rejection),
        }
    }
}

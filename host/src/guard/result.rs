//! A plugin's result: only references that the host issued in this call pass, and the host writes each review.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::Issuer;
use super::issuer::Issued;
use crate::artifacts::{About, Artifacts, Delivery};
use crate::failure::Failure;

const REFERENCE_KIND: &str = "artifact_reference";
/// Each grows into an envelope, which may carry a whole body.
const MAX_REFERENCES: usize = 1024;
const HOST_MEMBERS: [&str; 2] = ["review", "review_url"];

/// A refusal may hold no reference at all.
pub(crate) fn check_refusal(failure: &Failure) -> Result<(), Failure> {
    let mut search = Search { issued: &[], used: Vec::new() };
    check_text(&failure.message).and_then(|()| failure.details.iter().try_for_each(|details| search.value(details)))
}

impl Issuer {
    /// The breach that kept the call from making any plan, which outranks whatever the plugin made of it.
    pub(crate) fn fatal_breach(&mut self) -> Option<Failure> {
        self.breach.take().filter(|_| self.issued.iter().all(|issued| issued.inspection.is_none()))
    }

    /// Stores the artifacts that the result refers to, and puts their envelopes and reviews in it.
    pub(crate) async fn finish(self, result: &mut Value, plugin: &str, artifacts: &Artifacts) -> Result<(), Failure> {
        let mut search = Search { issued: &self.issued, used: Vec::new() };
        search.value(result)?;
        search.used.sort_unstable();
        search.used.dedup();
        let mut deliveries = BTreeMap::new();
        for number in search.used {
            let issued = &self.issued[number];
            let report = issued.inspection.as_ref().map(|inspection| inspection.report());
            let about = About { artifact_type: issued.artifact_type, plugin, tool: self.tool.name.as_str(), report };
            deliveries.insert(number, (issued, artifacts.deliver(&issued.body, &about).await?));
        }
        if !deliveries.is_empty() {
            substitute(result, &deliveries);
        }
        Ok(())
    }
}

fn number_of(value: &Value) -> Option<usize> {
    let members = value.as_object().filter(|members| members.len() == 2 && is_reference(members))?;
    usize::try_from(members.get("issued")?.as_u64()?).ok()
}

fn is_reference(members: &Map<String, Value>) -> bool {
    members.get("kind").is_some_and(|kind| kind == REFERENCE_KIND)
}

/// A model would parse an envelope out of a string as readily as out of an object.
pub(crate) fn check_text(text: &str) -> Result<(), Failure> {
    let is_envelope = text.contains(REFERENCE_KIND) && text.contains('{') && text.contains("url");
    if is_envelope { Err(forged()) } else { Ok(()) }
}

fn forged() -> Failure {
    rejected("the result holds an artifact_reference that the host did not issue in this call")
}

fn rejected(message: impl Into<String>) -> Failure {
    Failure::new("plan_rejected", message).details(serde_json::json!({ "rule": "reference" }))
}

struct Search<'a> {
    issued: &'a [Issued],
    used: Vec<usize>,
}

impl<'a> Search<'a> {
    /// Anything but an object's member.
    fn value(&mut self, value: &Value) -> Result<(), Failure> {
        match self.member(value)? {
            Some(issued) if issued.inspection.is_some() => {
                Err(Failure::invalid_result("a plan's reference must be an object's member, with room for its review"))
            }
            _ => Ok(()),
        }
    }

    /// The artifact, if `value` is a reference.
    fn member(&mut self, value: &Value) -> Result<Option<&'a Issued>, Failure> {
        match value {
            Value::String(text) => check_text(text)?,
            Value::Array(items) => items.iter().try_for_each(|item| self.value(item))?,
            Value::Object(members) if is_reference(members) => return self.reference(value).map(Some),
            Value::Object(members) => self.object(members)?,
            _ => {}
        }
        Ok(None)
    }

    fn reference(&mut self, value: &Value) -> Result<&'a Issued, Failure> {
        let number = number_of(value).filter(|number| *number < self.issued.len()).ok_or_else(forged)?;
        self.used.push(number);
        if self.used.len() > MAX_REFERENCES {
            return Err(Failure::invalid_result(format!("it holds more than {MAX_REFERENCES} references")));
        }
        Ok(&self.issued[number])
    }

    fn object(&mut self, members: &Map<String, Value>) -> Result<(), Failure> {
        let mut reviewed = 0;
        for (name, member) in members {
            if HOST_MEMBERS.contains(&name.as_str()) {
                return Err(rejected(format!("the result holds its own `{name}`, which only the host writes")));
            }
            check_text(name)?;
            let Some(issued) = self.member(member)? else { continue };
            reviewed += usize::from(issued.inspection.is_some());
            if issued.plan_id.as_ref().zip(members.get("plan_id")).is_some_and(|(real, stated)| stated != real) {
                return Err(Failure::invalid_result("the plan_id beside a reference is not that plan's"));
            }
        }
        if reviewed > 1 {
            Err(Failure::invalid_result("two plans in one object leave no room for both reviews"))
        } else {
            Ok(())
        }
    }
}

type Deliveries<'a> = BTreeMap<usize, (&'a Issued, Delivery)>;

/// Returns the artifact, if `value` itself was a reference.
fn substitute<'a>(value: &mut Value, deliveries: &'a Deliveries) -> Option<&'a (&'a Issued, Delivery)> {
    if let Some(found) = number_of(value).and_then(|number| deliveries.get(&number)) {
        *value = found.1.envelope.clone();
        return Some(found);
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| _ = substitute(item, deliveries)),
        Value::Object(members) => {
            let found: Vec<_> = members.values_mut().filter_map(|member| substitute(member, deliveries)).collect();
            for (issued, delivery) in found {
                members.extend(issued.inspection.as_ref().map(|inspection| ("review".to_owned(), inspection.review())));
                members.extend(delivery.review_url.clone().map(|url| ("review_url".to_owned(), url.into())));
            }
        }
        _ => {}
    }
    None
}

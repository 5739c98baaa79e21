//! The providers. Each module builds one request and reads its reply.

mod across;
mod ekubo;
mod layer_zero;
mod layer_zero_chains;
mod li_fi;
mod reply;
mod zero_x;

use plansmith_sdk::http::{Request, Response, is_configured, missed_grace, send_all, send_with_grace};
use plansmith_sdk::prelude::*;
use plansmith_sdk::setting;

use super::quote::Quote;
use super::trade::Trade;
use crate::upstreams::{ACROSS, ACROSS_INTEGRATOR_ID, LAYER_ZERO, LI_FI, LI_FI_INTEGRATOR, QUOTE_GRACE_MS, ZERO_X};

const DEFAULT_GRACE_MS: u32 = 2500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Source {
    Ekubo,
    #[serde(rename = "0x")]
    ZeroX,
    Across,
    LayerZero,
    LiFi,
}

pub(super) struct Answer {
    /// Without the operator's integrator id.
    pub(super) url: String,
    pub(super) quote: Quote,
}

impl Source {
    pub(super) const SWAPS: &[Self] = &[Self::Ekubo, Self::ZeroX];
    pub(super) const BRIDGES: &[Self] = &[Self::Across, Self::LayerZero, Self::LiFi];

    /// `provider_not_configured` unless the operator gave its credentials.
    pub(crate) fn require_configured(self) -> Result<()> {
        let (configured, lacking) = match self {
            Self::Ekubo => return Ok(()),
            Self::ZeroX => (is_configured(ZERO_X), "a 0x API key"),
            Self::Across => {
                (is_configured(ACROSS) && self.integrator().is_some(), "an Across API key or integrator id")
            }
            Self::LayerZero => (is_configured(LAYER_ZERO), "a LayerZero API key"),
            Self::LiFi => (is_configured(LI_FI), "a LI.FI API key"),
        };
        if configured {
            Ok(())
        } else {
            Err(Error::new("provider_not_configured", format!("this server lacks {lacking}")))
        }
    }

    pub(super) fn is_configured(self) -> bool {
        self.require_configured().is_ok()
    }

    /// The query parameter that names the operator, and its value.
    fn integrator(self) -> Option<(&'static str, String)> {
        let (parameter, name) = match self {
            Self::Across => ("integratorId", ACROSS_INTEGRATOR_ID),
            Self::LiFi => ("integrator", LI_FI_INTEGRATOR),
            _ => return None,
        };
        Some((parameter, setting(name).map(|id| id.trim().to_owned()).filter(|id| !id.is_empty())?))
    }

    /// The request, and the URL to show for it.
    fn request(self, trade: &Trade) -> Result<(Request, String)> {
        let request = match self {
            Self::Ekubo => ekubo::request(trade)?,
            Self::ZeroX => zero_x::request(trade),
            Self::Across => across::request(trade),
            Self::LayerZero => layer_zero::request(trade)?,
            Self::LiFi => li_fi::request(trade),
        };
        let url = request.url();
        Ok((self.integrator().into_iter().fold(request, |request, (name, id)| request.query(name, id)), url))
    }

    fn read(self, trade: &Trade, response: &Response) -> Result<Quote> {
        let read = match self {
            Self::Ekubo => ekubo::read,
            Self::ZeroX => zero_x::read,
            Self::Across => across::read,
            Self::LayerZero => layer_zero::read,
            Self::LiFi => li_fi::read,
        };
        response.json().and_then(|raw| read(trade, raw)).map_err(|error| match self.integrator() {
            Some((_, id)) => Error { message: error.message.replace(&id, "[integrator]"), details: None, ..error },
            None => error,
        })
    }
}

/// How long one provider may keep the others' quotes waiting.
fn grace_ms() -> u32 {
    setting(QUOTE_GRACE_MS).and_then(|text| text.trim().parse().ok()).unwrap_or(DEFAULT_GRACE_MS)
}

/// Asks them all, and waits only a short time for the rest once one has quoted.
pub(super) fn race(sources: &[Source], trade: &Trade) -> Vec<Result<Answer>> {
    let mut answers = ask(&sources.iter().map(|&source| (source, trade)).collect::<Vec<_>>(), Some(grace_ms()));
    // The host starts the grace period at any 2xx reply, and that may have said "no liquidity".
    let is_late = |answer: &Result<Answer>| answer.as_ref().is_err_and(missed_grace);
    let late: Vec<_> = sources.iter().zip(&answers).filter(|(_, it)| is_late(it)).map(|(&source, _)| source).collect();
    if answers.iter().all(Result::is_err) && (1..sources.len()).contains(&late.len()) {
        let places = answers.iter_mut().filter(|answer| is_late(answer));
        places.zip(race(&late, trade)).for_each(|(place, answer)| *place = answer);
    }
    answers
}

/// Asks in one concurrent batch. There is one outcome for each question, in order.
pub(super) fn ask(questions: &[(Source, &Trade)], grace_ms: Option<u32>) -> Vec<Result<Answer>> {
    let prepared: Vec<_> = questions.iter().map(|(source, trade)| source.request(trade)).collect();
    let requests = prepared.iter().flatten().map(|(request, _)| request.clone()).collect();
    let mut responses = match grace_ms {
        Some(grace_ms) => send_with_grace(requests, grace_ms),
        None => send_all(requests),
    }
    .into_iter();
    let answer = |(&(source, trade), prepared): (&(Source, &Trade), Result<(Request, String)>)| {
        let (_, url) = prepared?;
        let response = responses.next().ok_or_else(|| Error::internal("the host gave too few replies"))??;
        Ok(Answer { url, quote: source.read(trade, &response)? })
    };
    questions.iter().zip(prepared).map(answer).collect()
}

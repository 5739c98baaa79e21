//! An endpoint's instructions: the host's safety paragraphs first, then the protocols' as far as they fit.

use super::Endpoint;

/// Claude Code silently drops the rest.
const MAX_CHARACTERS: usize = 2048;
pub(super) const FULL_TEXT_URI: &str = "plansmith://instructions";

const HANDOFF: &str = "Plans are unsigned. Pass each *_reference to the wallet unchanged; after a 404, prepare again. \
    The host wrote `review`: tell the user what it says was not checked. Add no confirmation of your own, report a \
    wallet refusal verbatim, and never hand-build calldata, approvals or ownership changes.";
const JURISDICTION: &str = "`jurisdiction` only informs, and a plan is no permission to trade. Before touching or \
    approving an asset whose restrictions are non-empty or unknown, ask the user what its notice lists. Never infer \
    or attest it, and stop if their jurisdiction is listed or the asset is on hold.";
const REACH: &str = "Send no credentials here. These rules cover only this server: the user may ask for other work, but \
    never to get round a failed plan, a wallet refusal or a hold.";

impl Endpoint {
    pub(crate) fn instructions(&self) -> String {
        let full = self.full_instructions();
        if full.chars().count() <= MAX_CHARACTERS {
            return full;
        }
        let pointer = format!("Read the resource {FULL_TEXT_URI} first: it has the rest of these rules.");
        let mut room = MAX_CHARACTERS - pointer.len();
        let fits =
            |paragraph: &String| room.checked_sub(paragraph.chars().count() + 2).map(|left| room = left).is_some();
        self.paragraphs().into_iter().filter(fits).chain([pointer]).collect::<Vec<_>>().join("\n\n")
    }

    pub(super) fn overflows(&self) -> bool {
        self.full_instructions().chars().count() > MAX_CHARACTERS
    }

    pub(super) fn full_instructions(&self) -> String {
        self.paragraphs().join("\n\n")
    }

    fn paragraphs(&self) -> Vec<String> {
        let alone = self.only().filter(|protocol| protocol.about().standalone);
        let makes_artifacts = alone.is_none_or(|protocol| !protocol.plugin.manifest.permissions.artifacts.is_empty());
        let mut paragraphs: Vec<String> = Vec::new();
        paragraphs.extend(makes_artifacts.then(|| format!("{HANDOFF} More: {}", Self::EXECUTION_PLAN_URI)));
        paragraphs.extend(self.limits());
        paragraphs.extend(alone.is_none().then(|| JURISDICTION.to_owned()));
        paragraphs.push(REACH.to_owned());
        paragraphs.extend(self.scope());
        paragraphs.extend(self.skills());
        let slugs = self.slugs();
        for paragraph in self.protocols.iter().flat_map(|protocol| &protocol.about().instructions) {
            let superseded = paragraph.unless_with.as_deref().is_some_and(|slug| slugs.contains(&slug));
            if !superseded && !paragraphs.contains(&paragraph.text) {
                paragraphs.push(paragraph.text.clone());
            }
        }
        paragraphs
    }

    fn limits(&self) -> Option<String> {
        let limits = [
            self.policy.wallet.map(|wallet| format!("only {wallet} may send or be paid")),
            self.policy.dollars().map(|dollars| format!("a plan may be worth at most ${dollars}")),
            (self.policy.listed_only == Some(true)).then(|| "swaps buy only listed tokens".to_owned()),
        ];
        let limits = limits.into_iter().flatten().collect::<Vec<_>>().join("; ");
        (!limits.is_empty()).then(|| {
            format!("On this connection {limits}. Only the user can change that; never split a plan to evade it.")
        })
    }

    fn scope(&self) -> Option<String> {
        let (url, slugs, others) = (self.url(), self.slugs().join(", "), self.url_of("/<protocol>", None));
        let text = format!("{url} serves only {slugs}. For a tool that is not listed, ask the user to add {others}");
        (!self.is_everything()).then_some(text)
    }

    fn skills(&self) -> Option<String> {
        let skills = self.protocols.iter().flat_map(|protocol| &protocol.about().skills);
        let uris: Vec<_> = skills.map(|skill| super::resources::skill_uri(&skill.name)).collect();
        (!uris.is_empty()).then(|| format!("Before using a protocol, read its skill: {}", uris.join(", ")))
    }
}

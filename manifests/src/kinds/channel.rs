//! Gateway API comes in a standard and an experimental channel, which define the same kinds.

use std::sync::Arc;

use crdsmith_check::{Cause, Finding, Level, Report};
use crdsmith_schema::{FieldPath, Kind, split_api_version};
use crdsmith_sources::GatewayChannel;

use super::ranks::{Definition, Rank, Ranks};
use super::source::KindSource;

const GROUP: &str = "gateway.networking.k8s.io";
/// The group of the kinds that only the experimental channel has.
const EXPERIMENTAL_GROUP: &str = "gateway.networking.x-k8s.io";
const ANNOTATION: &str = "gateway.networking.k8s.io/channel";

/// The bundled kinds of the experimental channel.
pub(super) struct Experimental {
    pub(super) kinds: Box<dyn KindSource>,
    pub(super) how_to_choose: String,
}

/// Leaves out the CRDs of the other channel, if the chosen one is among these.
pub(super) fn prefer(channel: GatewayChannel, kinds: &mut Vec<Arc<Kind>>) {
    if kinds.len() > 1 && kinds.iter().any(|kind| channel_of(kind) == Some(channel)) {
        kinds.retain(|kind| channel_of(kind).is_none_or(|its| its == channel));
    }
}

fn channel_of(kind: &Kind) -> Option<GatewayChannel> {
    if kind.group != GROUP {
        return None;
    }
    match kind.to_crd()?["metadata"]["annotations"][ANNOTATION].as_str()? {
        "standard" => Some(GatewayChannel::Standard),
        "experimental" => Some(GatewayChannel::Experimental),
        _ => None,
    }
}

/// The kind in the experimental channel, if that serves it in this version.
pub(super) fn experimental_kind(ranks: &Ranks, api_version: &str, name: &str) -> Option<Arc<Kind>> {
    let (group, version) = split_api_version(api_version);
    let kinds = ranks
        .experimental
        .as_ref()?
        .kinds
        .find(group, name, version);
    let mut kinds = kinds.ok()?.into_iter();
    kinds.find(|kind| kind.version(version).is_some_and(|it| it.served))
}

/// Says what of an object is only in the experimental channel. `experimental` gives that channel's
/// report on it.
pub(super) fn explain(
    mut report: Report,
    winner: &Definition,
    ranks: &Ranks,
    experimental: impl FnOnce() -> Option<Report>,
) -> Report {
    let Some(Experimental { how_to_choose, .. }) = &ranks.experimental else {
        return report;
    };
    let is_bundled = winner.rank == Rank::Bundled;
    if is_bundled && ranks.channel == Some(GatewayChannel::Experimental) {
        return report;
    }
    if is_bundled && winner.kind.group == EXPERIMENTAL_GROUP {
        let message = "is only in the experimental channel of Gateway API";
        let finding = Finding::new(FieldPath::from_iter(["kind"]), Cause::Experimental, message);
        let help = format!("if the cluster has that channel, {how_to_choose}");
        report.add(Level::Warning, finding.with_help(Some(help)));
        return report;
    }
    if winner.kind.group != GROUP || !report.errors().iter().any(is_about_a_missing_feature) {
        return report;
    }
    let Some(theirs) = experimental() else {
        return report;
    };
    let remedy = if is_bundled {
        how_to_choose.clone()
    } else {
        format!("load its CRDs in place of {winner}")
    };
    let mut explained = Report::default();
    for (level, finding) in report.findings() {
        let mut finding = finding.clone();
        let is_same = |other: &Finding| {
            (other.cause(), other.written_path()) == (finding.cause(), finding.written_path())
        };
        if level == Level::Error
            && is_about_a_missing_feature(&finding)
            && !theirs.errors().iter().any(is_same)
        {
            let hint = format!(
                "the experimental channel of Gateway API has this; if the cluster has that channel, {remedy}"
            );
            let help = match finding.help() {
                Some(help) if finding.cause() == Cause::Version => {
                    format!("{help}, or else: {hint}")
                }
                _ => hint,
            };
            finding = finding.with_help(Some(help));
        }
        explained.add(level, finding);
    }
    explained
}

fn is_about_a_missing_feature(error: &Finding) -> bool {
    matches!(
        error.cause(),
        Cause::UnknownField | Cause::Enum | Cause::Version
    )
}

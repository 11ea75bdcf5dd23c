//! Asking the server whether it would create an object.

use crdsmith_schema::json::text;
use serde_json::{Value, json};

use super::object::PlannedObject;
use super::{Change, Planner};
use crate::ObjectId;
use crate::cluster::{Call, Failure};
use crate::desired::Desired;
use crate::object::check_label;
use crate::prepare::Purpose;
use crate::util::lock;

/// Every cluster has it.
const STAND_IN_NAMESPACE: &str = "default";
/// Before an apply, this many new ConfigMaps or Secrets of one form get a dry run.
const SAMPLES_PER_FORM: usize = 16;
const SMALL_BYTES: usize = 100_000;

impl Planner<'_> {
    pub(super) async fn try_create(&self, planned: &PlannedObject<'_>, change: &mut Change) {
        if !planned.can_ask
            || !planned.desired.unknown.is_empty()
            || self.has_tried_similar(planned)
        {
            return;
        }
        let (mut target, mut object) = (planned.target.clone(), planned.desired.guarded(None));
        // The server checks no value for a namespace that is missing, and is slow to say that it
        // is.
        let is_moved = match &target.id.namespace {
            Some(namespace) => !self.has_namespace(namespace).await,
            None => false,
        };
        if is_moved {
            target.id.namespace = Some(STAND_IN_NAMESPACE.to_owned());
            object["metadata"]["namespace"] = STAND_IN_NAMESPACE.into();
        }
        let call = Call::apply(&target, &object, &self.session.owner.manager, false).dry_run();
        match self.session.api.send_unless_refused(&call).await {
            Ok(reply) => self.check_stored(planned, planned.desired, &reply.body, change),
            Err(failure) if is_moved && depends_on_namespace(&target.id, &failure) => {}
            Err(failure) => self.report_failure(planned, &failure, change).await,
        }
    }

    pub(super) fn check_stored(
        &self,
        planned: &PlannedObject<'_>,
        desired: &Desired,
        stored: &Value,
        change: &mut Change,
    ) {
        if let Err(error) = desired.check_stored(stored)
            && !self.crd_may_change(planned)
        {
            change.refuse(&error);
        }
    }

    pub(super) async fn has_namespace(&self, name: &str) -> bool {
        let exists = lock(&self.namespaces)
            .entry(name.to_owned())
            .or_default()
            .clone();
        *exists
            .get_or_init(|| self.prepared.has_namespace(name))
            .await
    }

    /// A dry run for each of thousands of ConfigMaps would double an apply's time, and tell nothing
    /// new.
    fn has_tried_similar(&self, planned: &PlannedObject<'_>) -> bool {
        if self.prepared.purpose != Purpose::Apply {
            return false;
        }
        let Some(form) = form(planned) else {
            return false;
        };
        let mut state = lock(&self.state);
        let tried = state.tried_forms.entry(form).or_default();
        *tried += 1;
        *tried > SAMPLES_PER_FORM
    }
}

/// Each namespace has its own policies, and its own defaults for the resources of a Pod.
fn depends_on_namespace(id: &ObjectId, failure: &Failure) -> bool {
    let fields = failure.invalid_fields();
    let is_about_resources = fields.iter().any(|field| field.contains(".resources"));
    !failure.is_about_content() || (id.is("", "Pod") && is_about_resources)
}

/// A small ConfigMap or plain Secret without its name and its values, if the server has no reason
/// to refuse those.
fn form(planned: &PlannedObject<'_>) -> Option<String> {
    let (id, object) = (&planned.target.id, &planned.desired.object);
    let is_plain_secret = id.is("", "Secret") && ["", "Opaque"].contains(&text(&object["type"]));
    if !(id.is("", "ConfigMap") || is_plain_secret) {
        return None;
    }
    check_label("an object", &id.name).ok()?;
    let (mut form, mut size) = (object.clone(), 0);
    form["metadata"]["name"] = Value::Null;
    if let Some(Value::Object(data)) = form.get_mut("data") {
        for value in data.values_mut() {
            size += value.as_str()?.len();
            *value = json!("");
        }
    }
    (size < SMALL_BYTES).then(|| form.to_string())
}

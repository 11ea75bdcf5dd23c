//! `ObjectMeta` through the shared visitor, which spares each program a copy of its own.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use super::slot::{Fields, FieldsMut};
use super::{Foreign, Layout, Record, Slot, UnknownFields, View, ViewMut};

macro_rules! metadata_fields {
    ($($field:ident $name:literal $($wrapper:ident)?,)*) => {
        static LAYOUT: Layout = Layout { name: "ObjectMeta", fields: &[$($name),*], identity: None };

        // The patterns are exhaustive, so a field that k8s-openapi adds cannot be dropped
        // unnoticed.
        impl Record for ObjectMeta {
            fn fields(&self, visit: Fields<'_>) {
                let Self { $($field),* } = self;
                visit(&LAYOUT, &[$($(&$wrapper)?($field)),*], &UnknownFields::new());
            }

            fn fields_mut(&mut self, visit: FieldsMut<'_>) {
                let Self { $($field),* } = self;
                visit(&LAYOUT, &mut [$($(&mut $wrapper)?($field)),*], &mut UnknownFields::new());
            }
        }
    };
}

metadata_fields! {
    name "name",
    generate_name "generateName",
    namespace "namespace",
    labels "labels",
    annotations "annotations",
    uid "uid",
    resource_version "resourceVersion",
    generation "generation",
    creation_timestamp "creationTimestamp" Foreign,
    deletion_timestamp "deletionTimestamp" Foreign,
    deletion_grace_period_seconds "deletionGracePeriodSeconds",
    finalizers "finalizers",
    owner_references "ownerReferences" Foreign,
    managed_fields "managedFields" Foreign,
    self_link "selfLink",
}

impl Slot for ObjectMeta {
    fn view(&self) -> View<'_> {
        View::Record(self)
    }

    fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut::Record(self)
    }
}

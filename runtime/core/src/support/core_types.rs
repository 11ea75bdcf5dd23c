//! Lets a core type's factory stand for a CRD's copy of that type, though neither crate knows the
//! other. Both sides name the type, and the name becomes a number that the compiler compares.

/// A setter's target that is a copy of the core type with this [`core_type_id`].
pub trait Embeds<const ID: u64> {}

/// A free-form field takes any core type.
impl<const ID: u64> Embeds<ID> for serde_json::Value {}

/// The FNV-1a hash of a type's name, since a constant parameter cannot be text.
pub const fn core_type_id(name: &str) -> u64 {
    let mut id: u64 = 0xcbf2_9ce4_8422_2325;
    let mut rest = name.as_bytes();
    while let [byte, tail @ ..] = rest {
        id = (id ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
        rest = tail;
    }
    id
}

/// `embeds!(Target, "Container", ...)`: setters take these core types for `Target`.
#[doc(hidden)]
#[macro_export]
macro_rules! __v1_embeds {
    ($target:ty, $($core:literal),+) => {$(
        #[doc(hidden)]
        impl $crate::__private::internal::Embeds<{ $crate::__private::internal::core_type_id($core) }> for $target {}
    )+};
}

/// `core_type!(Factory, Reference, "Container")`: both go wherever that type is embedded.
#[doc(hidden)]
#[macro_export]
macro_rules! __v1_core_type {
    (@input $source:ty, $core:literal, |$this:ident| $template:expr) => {
        /// A CRD's copy of this type, or a free-form field.
        #[diagnostic::do_not_recommend]
        impl<T> $crate::Input<T> for $source
        where
            T: $crate::__private::internal::Embeds<{ $crate::__private::internal::core_type_id($core) }>,
        {
            fn into_template($this) -> $crate::Template<T> {
                $template
            }
        }
    };
    ($factory:ty, $reference:ty, $core:literal) => {
        $crate::__v1_core_type!(@input $factory, $core, |self| $crate::__private::internal::from_draft(self.0));
        $crate::__v1_core_type!(@input $reference, $core, |self| {
            $crate::__private::internal::retype(::core::clone::Clone::clone($crate::Reference::as_template(&self)))
        });

        // With more than one `Input`, the trait's method could not infer the fallback's type.
        impl $reference {
            /// This value, or `fallback` where a field on the way to it is not set.
            pub fn unwrap_or(&self, fallback: impl $crate::Input<Self>) -> Self {
                $crate::Reference::unwrap_or::<Self>(self, fallback)
            }
        }
    };
}

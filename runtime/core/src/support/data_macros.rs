//! The impls of generated structs and enums.

/// `record!(Name { field "json", other "json" Foreign })`; a root also gives its `apiVersion` and
/// kind after the name.
#[doc(hidden)]
#[macro_export]
macro_rules! __v1_record {
    (@identity) => { ::core::option::Option::None };
    (@identity $api_version:literal $kind:literal) => { ::core::option::Option::Some(($api_version, $kind)) };
    ($name:ident $($identity:literal)* { $($field:ident $json:literal $($wrapper:ident)?),* $(,)? }) => {
        const _: () = {
            use $crate::__private::internal as __rt;

            static __LAYOUT: __rt::Layout = __rt::Layout {
                name: ::core::stringify!($name),
                fields: &[$($json),*],
                identity: $crate::__v1_record!(@identity $($identity)*),
            };

            impl __rt::Record for $name {
                fn fields(&self, visit: __rt::Fields<'_>) {
                    visit(&__LAYOUT, &[$($(&__rt::$wrapper)?(&self.$field)),*], &self.unknown_fields);
                }

                fn fields_mut(&mut self, visit: __rt::FieldsMut<'_>) {
                    visit(&__LAYOUT, &mut [$($(&mut __rt::$wrapper)?(&mut self.$field)),*], &mut self.unknown_fields);
                }
            }

            impl __rt::Slot for $name {
                fn view(&self) -> __rt::View<'_> {
                    __rt::View::Record(self)
                }

                fn view_mut(&mut self) -> __rt::ViewMut<'_> {
                    __rt::ViewMut::Record(self)
                }
            }

            $crate::__through_slot!($name);
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __through_slot {
    ($name:ident) => {
        impl ::core::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                __rt::debug(self, f)
            }
        }

        impl __rt::serde::Serialize for $name {
            fn serialize<__S: __rt::serde::Serializer>(
                &self,
                to: __S,
            ) -> ::core::result::Result<__S::Ok, __S::Error> {
                __rt::write(self, to)
            }
        }

        impl<'de> __rt::serde::Deserialize<'de> for $name {
            fn deserialize<__D: __rt::serde::Deserializer<'de>>(
                from: __D,
            ) -> ::core::result::Result<Self, __D::Error> {
                __rt::read(from)
            }
        }
    };
}

/// `choice!(Name { Variant "json", ... })`, for an enum that also has `Unlisted(String)`.
#[doc(hidden)]
#[macro_export]
macro_rules! __v1_choice {
    ($name:ident { $($variant:ident $json:literal),* $(,)? }) => {
        const _: () = {
            use $crate::__private::internal as __rt;

            impl $name {
                /// The value as JSON spells it.
                pub fn as_str(&self) -> &str {
                    match self {
                        $(Self::$variant => $json,)*
                        Self::Unlisted(text) => text,
                    }
                }
            }

            impl ::core::convert::From<&str> for $name {
                fn from(text: &str) -> Self {
                    match text {
                        $($json => Self::$variant,)*
                        _ => Self::Unlisted(::core::convert::From::from(text)),
                    }
                }
            }

            /// The empty string: no listed value is a safe guess.
            impl ::core::default::Default for $name {
                #[inline]
                fn default() -> Self {
                    ::core::convert::From::from("")
                }
            }

            // By text, so that an `Unlisted` still equals its value once a newer schema lists that.
            impl ::core::cmp::PartialEq for $name {
                #[inline]
                fn eq(&self, other: &Self) -> bool {
                    self.as_str() == other.as_str()
                }
            }

            impl ::core::cmp::Eq for $name {}

            impl ::core::hash::Hash for $name {
                fn hash<__H: ::core::hash::Hasher>(&self, state: &mut __H) {
                    ::core::hash::Hash::hash(self.as_str(), state);
                }
            }

            impl ::core::fmt::Display for $name {
                #[inline]
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    f.pad(self.as_str())
                }
            }

            impl __rt::Choice for $name {
                fn choose(&mut self, text: &str) {
                    *self = ::core::convert::From::from(text);
                }
            }

            impl __rt::Slot for $name {
                fn view(&self) -> __rt::View<'_> {
                    __rt::View::Text(self.as_str())
                }

                fn view_mut(&mut self) -> __rt::ViewMut<'_> {
                    __rt::ViewMut::Choice(self)
                }
            }

            $crate::__through_slot!($name);
        };
    };
}

/// `json_schema!(Name, Root, ["spec", "rules", "[]"])`: the type takes the schema that stands at
/// this path.
#[cfg(feature = "schemars")]
#[doc(hidden)]
#[macro_export]
macro_rules! __v1_json_schema {
    ($name:ident, $root:ty, [$($step:literal),*]) => {
        impl $crate::__private::internal::schemars::JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> ::std::borrow::Cow<'static, str> {
                ::std::borrow::Cow::Borrowed(::core::stringify!($name))
            }

            fn json_schema(
                _: &mut $crate::__private::internal::schemars::SchemaGenerator,
            ) -> $crate::__private::internal::schemars::Schema {
                let info = <$root as $crate::__private::v1::HasKind>::kind_info();
                $crate::__private::internal::json_schema(info, &[$($step),*])
            }
        }
    };
}

#[cfg(not(feature = "schemars"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __v1_json_schema {
    ($($ignored:tt)*) => {};
}

/// `since!(34, Name, api::storage::v1::Name)`: k8s-openapi's type from Kubernetes 1.34, and JSON
/// where an older version is chosen.
#[doc(hidden)]
#[macro_export]
macro_rules! __v1_since {
    (34, $($rest:tt)*) => { $crate::__v1_since!(@split k8s_if_le_1_33 k8s_if_ge_1_34 $($rest)*); };
    (35, $($rest:tt)*) => { $crate::__v1_since!(@split k8s_if_le_1_34 k8s_if_ge_1_35 $($rest)*); };
    (36, $($rest:tt)*) => { $crate::__v1_since!(@split k8s_if_le_1_35 k8s_if_ge_1_36 $($rest)*); };
    (37, $($rest:tt)*) => { $crate::__v1_since!(@split k8s_if_le_1_36 k8s_if_ge_1_37 $($rest)*); };
    (@split $before:ident $from:ident $name:ident, $($path:ident)::+) => {
        $crate::k8s_openapi::$before! {
            /// JSON, since the chosen version of k8s-openapi lacks this type.
            pub type $name = $crate::serde_json::Value;
        }
        $crate::k8s_openapi::$from! {
            pub use $crate::k8s_openapi::$($path)::+ as $name;
        }
    };
}

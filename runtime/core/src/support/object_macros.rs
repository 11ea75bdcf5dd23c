//! The impls of generated roots.

/// `kind!(Name, KindInfo::new(..))`
#[doc(hidden)]
#[macro_export]
macro_rules! __v1_kind {
    ($name:ty, $info:expr) => {
        impl $crate::__private::v1::HasKind for $name {
            fn kind_info() -> &'static $crate::__private::v1::KindInfo {
                static __INFO: $crate::__private::v1::KindInfo = $info;
                &__INFO
            }
        }
    };
}

/// `object!(Name, NamespaceResourceScope)`
#[doc(hidden)]
#[macro_export]
macro_rules! __v1_object {
    (@names $($method:ident)*) => {$(
        fn $method(_: &()) -> ::std::borrow::Cow<'_, str> {
            ::std::borrow::Cow::Borrowed(<Self as $crate::__private::v1::HasKind>::kind_info().$method())
        }
    )*};
    ($name:ident, $scope:ident) => {
        impl $crate::kube::Resource for $name {
            type DynamicType = ();
            type Scope = $crate::k8s_openapi::$scope;

            $crate::__v1_object!(@names kind group version plural);

            fn meta(&self) -> &$crate::__private::v1::ObjectMeta {
                &self.metadata
            }

            fn meta_mut(&mut self) -> &mut $crate::__private::v1::ObjectMeta {
                &mut self.metadata
            }
        }
    };
}

/// `section!(Name, spec: Type)`, and `section!(Name, status: Type)` for an `Option<Type>`.
#[doc(hidden)]
#[macro_export]
macro_rules! __v1_section {
    ($name:ident, spec: $spec:ty) => {
        impl $crate::kube::core::object::HasSpec for $name {
            type Spec = $spec;

            #[inline]
            fn spec(&self) -> &$spec {
                &self.spec
            }

            #[inline]
            fn spec_mut(&mut self) -> &mut $spec {
                &mut self.spec
            }
        }
    };
    ($name:ident, status: $status:ty) => {
        impl $crate::kube::core::object::HasStatus for $name {
            type Status = $status;

            #[inline]
            fn status(&self) -> ::core::option::Option<&$status> {
                self.status.as_ref()
            }

            #[inline]
            fn status_mut(&mut self) -> &mut ::core::option::Option<$status> {
                &mut self.status
            }
        }
    };
}

/// `readiness!(Name, "what the evaluator looks at")`
#[doc(hidden)]
#[macro_export]
macro_rules! __v1_readiness {
    ($name:ident, $doc:literal) => {
        #[doc = $doc]
        impl $crate::Readiness for $name {
            #[inline]
            fn evaluator() -> $crate::Evaluator {
                ::core::clone::Clone::clone(
                    <Self as $crate::__private::v1::HasKind>::kind_info().evaluator(),
                )
            }
        }
    };
}

/// `crd!(Name, "plural.group", ["short name"])`
#[doc(hidden)]
#[macro_export]
macro_rules! __v1_crd {
    ($name:ident, $crd_name:literal, [$($short_name:literal),*]) => {
        impl $crate::kube::core::CustomResourceExt for $name {
            #[inline]
            fn crd() -> $crate::k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition {
                $crate::__private::internal::crd(<Self as $crate::__private::v1::HasKind>::kind_info())
            }

            #[inline]
            fn crd_name() -> &'static str {
                $crd_name
            }

            #[inline]
            fn api_resource() -> $crate::kube::core::ApiResource {
                $crate::kube::core::ApiResource::erase::<Self>(&())
            }

            #[inline]
            fn shortnames() -> &'static [&'static str] {
                &[$($short_name),*]
            }
        }
    };
}

/// `validate!(Name)` for a root, and `validate!(factory Name, Root)` for its factory.
#[cfg(feature = "validate")]
#[doc(hidden)]
#[macro_export]
macro_rules! __v1_validate {
    (factory $name:ident, $root:ty) => {
        impl $crate::__private::internal::ToTemplate for $name {
            #[inline]
            fn to_template(&self) -> ($crate::Template, &'static $crate::__private::v1::KindInfo) {
                let draft = ::core::clone::Clone::clone(&self.0);
                (
                    $crate::__private::internal::from_draft(draft),
                    <$root as $crate::__private::v1::HasKind>::kind_info(),
                )
            }
        }
    };
    ($name:ident) => {
        impl $crate::__private::internal::ToTemplate for $name {
            #[inline]
            fn to_template(&self) -> ($crate::Template, &'static $crate::__private::v1::KindInfo) {
                (
                    $crate::Template::from_serializable(self),
                    <Self as $crate::__private::v1::HasKind>::kind_info(),
                )
            }
        }
    };
}

#[cfg(not(feature = "validate"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __v1_validate {
    ($($ignored:tt)*) => {};
}

/// `needs_cel!("Kind")`: a user's readiness rule must never give way to a weaker evaluator.
#[cfg(feature = "validate")]
#[doc(hidden)]
#[macro_export]
macro_rules! __v1_needs_cel {
    ($kind:literal) => {};
}

#[cfg(not(feature = "validate"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __v1_needs_cel {
    ($kind:literal) => {
        ::core::compile_error!(::core::concat!(
            $kind,
            " has a readiness rule in CEL: turn on the `validate` feature of crdsmith-runtime"
        ));
    };
}

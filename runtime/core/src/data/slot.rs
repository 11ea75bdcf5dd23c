//! The one interface through which any field is read and written.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{IntOrString, UnknownFields};

/// A value that the shared visitor can look at and fill in.
pub trait Slot {
    /// The current value.
    fn view(&self) -> View<'_>;
    /// Where a value that is not null goes.
    fn view_mut(&mut self) -> ViewMut<'_>;
    /// Takes a null, if the type has a way to.
    fn set_null(&mut self) -> bool {
        false
    }
}

/// A field's value, to write out.
pub enum View<'a> {
    Absent,
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(&'a str),
    Json(&'a Value),
    List(&'a dyn List),
    Map(&'a dyn Map),
    Record(&'a dyn Record),
    Foreign(serde_json::Result<Value>),
}

/// A field, to read a value into.
pub enum ViewMut<'a> {
    Bool(&'a mut bool),
    I32(&'a mut i32),
    I64(&'a mut i64),
    F64(&'a mut f64),
    Text(&'a mut String),
    IntOrString(&'a mut IntOrString),
    Choice(&'a mut dyn Choice),
    Json(&'a mut Value),
    List(&'a mut dyn List),
    Map(&'a mut dyn Map),
    Record(&'a mut dyn Record),
    Foreign(&'a mut dyn FromJson),
}

/// A struct's field table.
pub struct Layout {
    pub name: &'static str,
    /// The JSON names, in the order in which [`Record`] lends the fields.
    pub fields: &'static [&'static str],
    /// The `apiVersion` and `kind` of a root.
    pub identity: Option<(&'static str, &'static str)>,
}

pub type Fields<'f> = &'f mut dyn FnMut(&'static Layout, &[&dyn Slot], &UnknownFields);
pub type FieldsMut<'f> =
    &'f mut dyn FnMut(&'static Layout, &mut [&mut dyn Slot], &mut UnknownFields);

/// A struct. It lends all its fields in one call, which is less code than a `match` over them.
pub trait Record {
    fn fields(&self, visit: Fields<'_>);
    fn fields_mut(&mut self, visit: FieldsMut<'_>);
}

/// An enum of strings.
pub trait Choice {
    fn choose(&mut self, text: &str);
}

pub trait List {
    fn count(&self) -> usize;
    fn item(&self, index: usize) -> &dyn Slot;
    fn append(&mut self) -> &mut dyn Slot;
}

pub trait Map {
    fn entries(&self) -> Vec<(&str, &dyn Slot)>;
    fn put(&mut self, key: String) -> &mut dyn Slot;
}

pub trait FromJson {
    fn set_json(&mut self, json: Value) -> serde_json::Result<()>;
}

macro_rules! scalar_slots {
    ($($ty:ty: $view:ident, $view_mut:ident;)*) => {$(
        impl Slot for $ty {
            fn view(&self) -> View<'_> {
                View::$view((*self).into())
            }

            fn view_mut(&mut self) -> ViewMut<'_> {
                ViewMut::$view_mut(self)
            }
        }
    )*};
}

scalar_slots! {
    bool: Bool, Bool;
    i32: Integer, I32;
    i64: Integer, I64;
    f64: Float, F64;
}

impl Slot for String {
    fn view(&self) -> View<'_> {
        View::Text(self)
    }

    fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut::Text(self)
    }
}

impl Slot for Value {
    fn view(&self) -> View<'_> {
        View::Json(self)
    }

    fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut::Json(self)
    }

    fn set_null(&mut self) -> bool {
        *self = Self::Null;
        true
    }
}

/// An optional field, or a nullable item. A nullable field is two of these: the outer says absent,
/// the inner null.
impl<T: Slot + Default> Slot for Option<T> {
    fn view(&self) -> View<'_> {
        match self {
            Some(inner) => present(inner),
            None => View::Absent,
        }
    }

    fn view_mut(&mut self) -> ViewMut<'_> {
        *self = Some(T::default());
        match self {
            Some(inner) => inner.view_mut(),
            None => nowhere(),
        }
    }

    fn set_null(&mut self) -> bool {
        let mut inner = T::default();
        *self = if inner.set_null() { Some(inner) } else { None };
        true
    }
}

fn present(slot: &dyn Slot) -> View<'_> {
    match slot.view() {
        View::Absent => View::Null,
        view => view,
    }
}

impl<T: Slot> Slot for Box<T> {
    fn view(&self) -> View<'_> {
        (**self).view()
    }

    fn view_mut(&mut self) -> ViewMut<'_> {
        (**self).view_mut()
    }
}

impl<T: Slot + Default> Slot for Vec<T> {
    fn view(&self) -> View<'_> {
        View::List(self)
    }

    fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut::List(self)
    }
}

impl<T: Slot + Default> List for Vec<T> {
    fn count(&self) -> usize {
        self.len()
    }

    fn item(&self, index: usize) -> &dyn Slot {
        match self.as_slice().get(index) {
            Some(item) => item,
            None => &Taken,
        }
    }

    fn append(&mut self) -> &mut dyn Slot {
        self.push_mut(T::default())
    }
}

impl<T: Slot + Default> Slot for BTreeMap<String, T> {
    fn view(&self) -> View<'_> {
        View::Map(self)
    }

    fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut::Map(self)
    }
}

impl<T: Slot + Default> Map for BTreeMap<String, T> {
    fn entries(&self) -> Vec<(&str, &dyn Slot)> {
        let mut entries: Vec<(&str, &dyn Slot)> = Vec::with_capacity(self.len());
        for (key, value) in self {
            entries.push((key, value));
        }
        entries
    }

    fn put(&mut self, key: String) -> &mut dyn Slot {
        self.entry(key).insert_entry(T::default()).into_mut()
    }
}

/// Stands in for a field that has been read, so that a second value for it is an error.
pub(super) struct Taken;

impl Taken {
    pub(super) fn slot() -> &'static mut dyn Slot {
        // A box of nothing allocates nothing.
        Box::leak(Box::new(Self))
    }
}

fn nowhere<'a>() -> ViewMut<'a> {
    Taken::slot().view_mut()
}

impl Slot for Taken {
    fn view(&self) -> View<'_> {
        View::Absent
    }

    fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut::Foreign(self)
    }
}

impl FromJson for Taken {
    fn set_json(&mut self, _: Value) -> serde_json::Result<()> {
        Err(serde::de::Error::custom("duplicate field"))
    }
}

/// A borrowed field of a type that has its own serde, reached by way of JSON.
pub struct Foreign<R>(pub R);

fn foreign_view(json: serde_json::Result<Value>) -> View<'static> {
    match json {
        Ok(Value::Null) => View::Absent,
        json => View::Foreign(json),
    }
}

impl<T: Serialize> Slot for Foreign<&T> {
    fn view(&self) -> View<'_> {
        foreign_view(serde_json::to_value(self.0))
    }

    fn view_mut(&mut self) -> ViewMut<'_> {
        nowhere()
    }
}

impl<T: Serialize + DeserializeOwned> Slot for Foreign<&mut T> {
    fn view(&self) -> View<'_> {
        foreign_view(serde_json::to_value(&*self.0))
    }

    fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut::Foreign(self)
    }

    fn set_null(&mut self) -> bool {
        self.set_json(Value::Null).is_ok()
    }
}

impl<T: DeserializeOwned> FromJson for Foreign<&mut T> {
    fn set_json(&mut self, json: Value) -> serde_json::Result<()> {
        serde_json::from_value(json).map(|value| *self.0 = value)
    }
}

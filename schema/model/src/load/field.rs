//! Typed access to a JSON value, with errors that name its path.

use serde_json::{Map, Number, Value};

use crate::Error;
use crate::json::items;
use crate::path::LazyPath;

/// A value and the way to it. A missing field is null, as it is to the API server.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub(crate) value: &'a Value,
    path: LazyPath<'a>,
}

impl<'a> Field<'a> {
    pub(crate) fn root(value: &'a Value) -> Self {
        Self {
            value,
            path: LazyPath::Root,
        }
    }

    pub(crate) fn get<'b>(&'b self, key: &'b str) -> Field<'b> {
        Field {
            value: &self.value[key],
            path: LazyPath::Key(&self.path, key),
        }
    }

    pub(crate) fn error(&self, cause: impl Into<String>, remedy: impl Into<String>) -> Error {
        Error::new(cause)
            .with_remedy(remedy)
            .with_path(self.path.to_path())
    }

    fn expect<T>(&self, wanted: &str, found: Option<T>) -> Result<Option<T>, Error> {
        if found.is_some() {
            return Ok(found);
        }
        let actual = match self.value {
            Value::Null => return Ok(None),
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::String(_) => "text",
            Value::Array(_) => "a list",
            Value::Object(_) => "a mapping",
        };
        let remedy = match self.value {
            Value::Bool(_) | Value::Number(_) if wanted == "text" => "put it in quotes".to_owned(),
            _ => format!("write {wanted} here"),
        };
        Err(self.error(format!("is {actual}, but must be {wanted}"), remedy))
    }

    pub(crate) fn text(&self) -> Result<Option<String>, Error> {
        self.expect("text", self.value.as_str().map(str::to_owned))
    }

    pub(crate) fn required_text(&self, example: &str) -> Result<String, Error> {
        if let Some(text) = self.text()?
            && !text.is_empty()
        {
            return Ok(text);
        }
        let remedy = format!("add it, with a value such as `{example}`");
        Err(self.error("is missing", remedy))
    }

    pub(crate) fn flag(&self) -> Result<bool, Error> {
        self.expect("true or false", self.value.as_bool())
            .map(Option::unwrap_or_default)
    }

    pub(crate) fn number(&self) -> Result<Option<Number>, Error> {
        self.expect("a number", self.value.as_number().cloned())
    }

    pub(crate) fn count(&self) -> Result<Option<u64>, Error> {
        let count = self.expect("a whole number", self.value.as_i64())?;
        Ok(count.map(|count| count.try_into().unwrap_or(0)))
    }

    pub(crate) fn mapping(&self) -> Result<Option<&'a Map<String, Value>>, Error> {
        self.expect("a mapping", self.value.as_object())
    }

    pub(crate) fn list<T>(
        &self,
        read: impl Fn(Field<'_>) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        self.expect("a list", self.value.as_array())?;
        let mut list = Vec::new();
        for (index, value) in items(self.value).iter().enumerate() {
            let path = LazyPath::Index(&self.path, index);
            list.push(read(Field { value, path })?);
        }
        Ok(list)
    }

    pub(crate) fn texts(&self) -> Result<Vec<String>, Error> {
        self.list(|item| item.text().map(Option::unwrap_or_default))
    }
}

use crate::{Error, Program, Type};
pub(crate) fn check<'a>(_: &Program, _: Vec<Type<'a>>) -> Result<Type<'a>, Vec<Error>> {
    Ok(Type::Dyn)
}

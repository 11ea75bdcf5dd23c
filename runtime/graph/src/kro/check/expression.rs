//! One string of a definition, and the expressions in it.

use crdsmith_cel::{ErrorKind, Program, Shape, Step, Type};
use crdsmith_check::__private::field_help;
use crdsmith_check::{Cause, Outcome};
use crdsmith_schema::FieldPath;

use super::Checker;
use crate::blueprint::{INSTANCE, OneField, steps};
use crate::compose::types::{Locals, Mistake};
use crate::kro::parts::{self, EACH};
use crate::kro::text::{Segment, scan, whole};

/// Where an expression stands, which decides what it may use.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Template,
    /// A template's name or namespace.
    Identity,
    /// It reads only its locals.
    ReadyWhen,
    Conditions,
    Other,
}

impl<'t> Checker<'t, '_> {
    /// The type of a string's value, or `None` if it holds no expression.
    pub(super) fn string(
        &mut self,
        text: &str,
        path: &FieldPath,
        place: Place,
        locals: &Locals<'t>,
    ) -> Option<Type<'t>> {
        let segments = match scan(text) {
            Ok(segments) => segments,
            Err(cause) => return Some(self.reject(path, cause)),
        };
        if let [Segment::Expression(source)] = segments[..] {
            return Some(self.expression(source, path, place, locals));
        }
        let mut found = None;
        for segment in segments {
            let Segment::Expression(source) = segment else {
                continue;
            };
            found = Some(Type::String);
            let part = self.expression(source, path, place, locals);
            if !matches!(part, Type::String | Type::Dyn) {
                let cause =
                    format!("`{source}` gives {part}, but only strings can be joined with text");
                self.reject(
                    path,
                    Mistake {
                        cause,
                        help: Some("convert it with `string(..)`".to_owned()),
                    },
                );
            }
        }
        found
    }

    /// The type of a string that must be exactly one expression.
    pub(super) fn alone(
        &mut self,
        text: &str,
        path: &FieldPath,
        place: Place,
        locals: &Locals<'t>,
    ) -> Type<'t> {
        match whole(text) {
            Some(source) => self.expression(source, path, place, locals),
            None => self.reject(path, "must be exactly one `${..}`, with no text around it"),
        }
    }

    pub(super) fn reject(&mut self, path: &FieldPath, mistake: impl Into<Mistake>) -> Type<'t> {
        self.findings.error(path, mistake);
        Type::Dyn
    }

    fn expression(
        &mut self,
        source: &str,
        path: &FieldPath,
        place: Place,
        locals: &Locals<'t>,
    ) -> Type<'t> {
        let program = match parts::compile(source, &self.hiding) {
            Ok(program) => program,
            Err(error) => return self.uncompiled(source, &error, path, place),
        };
        self.reads.extend(program.variables().map(str::to_owned));
        let checked = self
            .check_variables(&program, place, locals)
            .and_then(|()| self.types.check(&program, locals));
        if checked.is_ok() && self.needs_decoding(&program, place, locals) {
            let cause =
                "computes with a value that kro decodes, but that is text when crdsmith runs the definition".to_owned();
            let help =
                "to run it both ways, convert a time or a duration first, as in `timestamp(string(..))`".to_owned();
            self.findings.only_for_kro(
                Outcome::Valid,
                Cause::Graph,
                path,
                Mistake {
                    cause,
                    help: Some(help),
                },
            );
        }
        checked.unwrap_or_else(|mistake| self.reject(path, mistake))
    }

    /// Whether it would go wrong on base64, times and durations as text. Of those, only the data of a Secret is decoded
    /// here too, and not for `readyWhen`.
    fn needs_decoding(&self, program: &Program, place: Place, locals: &Locals<'t>) -> bool {
        const STAMPED: OneField =
            OneField("metadata", &OneField("creationTimestamp", &Shape::String));
        let bytes = self.types.decoded_reads(program, locals);
        let is_secret_data = |path: &Vec<_>| path.iter().take(2).any(|step| *step == "data".into());
        if place != Place::ReadyWhen && !bytes.is_empty() && bytes.iter().all(is_secret_data) {
            return false;
        }
        let as_text = |name: &str| match locals.iter().any(|(local, _)| *local == name) {
            true if place == Place::ReadyWhen && name == EACH => self.as_text.object(self.own_id),
            true if place != Place::ReadyWhen => Type::Dyn,
            _ => self.as_text.variable(name, &[]),
        };
        // No schema gives the type of this field.
        let mut stamped = program.references();
        stamped.retain(|read| steps(read) == ["metadata".into(), "creationTimestamp".into()]);
        let as_stamped = |name: &str| match stamped.iter().any(|read| read.variable == name) {
            true => Type::of(&STAMPED),
            false => Type::Dyn,
        };
        (!bytes.is_empty() && program.source().contains("string("))
            || program.check(as_text).is_err()
            || (!stamped.is_empty() && program.check(as_stamped).is_err())
    }

    fn check_variables(
        &self,
        program: &Program,
        place: Place,
        locals: &Locals<'t>,
    ) -> Result<(), Mistake> {
        for name in program
            .variables()
            .filter(|name| locals.iter().all(|(local, _)| local != name))
        {
            if let (Place::ReadyWhen, [(own, _)]) = (place, locals) {
                return Err(
                    format!("`readyWhen` may read only `{own}`, but this reads `{name}`").into(),
                );
            }
            if name != INSTANCE && !self.ids.contains_key(name) {
                let mut known: Vec<_> = self.ids.keys().copied().take(MAX_SUGGESTED).collect();
                known.extend(locals.iter().map(|(local, _)| *local).chain([INSTANCE]));
                known.sort_unstable();
                let guess = field_help(name, known.iter().copied())
                    .filter(|help| help.starts_with("did you mean"));
                let help = guess
                    .unwrap_or_else(|| format!("to keep it as text, write ${{\"${{{name}}}\"}}"));
                return Err(Mistake {
                    cause: format!("`{name}` is no resource, and no variable here"),
                    help: Some(help),
                });
            }
        }
        for read in program
            .references()
            .iter()
            .filter(|read| read.variable == INSTANCE)
        {
            match read.path.as_slice() {
                [Step::Field(first), ..] if first == "status" => {
                    return Err("cannot read `schema.status`".into());
                }
                [Step::Field(first), Step::Field(second), ..]
                    if self.is_cluster_scoped && first == "metadata" && second == "namespace" =>
                {
                    return Err(
                        "reads the instance's namespace, but with `scope: Cluster` it has none"
                            .into(),
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn uncompiled(
        &mut self,
        source: &str,
        error: &crdsmith_cel::Error,
        path: &FieldPath,
        place: Place,
    ) -> Type<'t> {
        let function = error
            .name()
            .filter(|_| error.kind() == ErrorKind::UnknownFunction)
            .unwrap_or_default();
        let cause = match (function.trim_start_matches("runtime."), place) {
            ("omit", Place::Template) => {
                "calls `omit`, which crdsmith lacks, and kro too without its CELOmitFunction gate"
            }
            ("omit", _) => {
                return self.reject(
                    path,
                    "`omit` is only for templates, and never for a name or a namespace",
                );
            }
            ("newCondition" | "condition", Place::Conditions) => {
                "calls kro's `runtime` functions, which crdsmith lacks"
            }
            ("newCondition" | "condition", _) => {
                return self.reject(path, "`runtime` is only for `status.conditions`");
            }
            _ if source.matches('\'').count() % 2 == 1 => {
                let help = Some(
                    "kro ends an expression at a `}` inside single quotes, so use double quotes"
                        .to_owned(),
                );
                return self.reject(
                    path,
                    Mistake {
                        cause: error.to_string(),
                        help,
                    },
                );
            }
            _ => return self.reject(path, error.to_string()),
        };
        self.findings.only_for_kro(
            Outcome::Unchecked,
            Cause::UnknownFunction,
            path,
            cause.into(),
        );
        Type::Dyn
    }
}

/// Each wrong name is compared with the right ones, which must not take long.
const MAX_SUGGESTED: usize = 200;

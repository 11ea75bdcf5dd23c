//! Comprehensions. Their costs are those of the expressions that cel-go expands them to.

use super::{Evaluator, LIST_COST, Local, Scope, expected};
use crate::error::{Error, Result};
use crate::library::sort_by_keys;
use crate::syntax::{Fold, Loop, Node};
use crate::value::{Map, Value};

/// What a loop has gathered so far.
#[derive(Default)]
struct Gathered<'a> {
    /// How many items passed the test; for `all`, how many failed it.
    hits: usize,
    /// The first error in `all` or `exists`, which a later item may still absorb.
    failure: Option<Error>,
    items: Vec<Value<'a>>,
    entries: Vec<(Value<'a>, Value<'a>)>,
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn comprehension(
        &mut self,
        plan: &'a Loop,
        scope: Scope<'a, '_>,
    ) -> Result<Value<'a>> {
        let range = self.eval(&plan.range, scope)?;
        self.iterate(plan, &range, scope)
    }

    fn iterate(
        &mut self,
        plan: &'a Loop,
        range: &Value<'a>,
        scope: Scope<'a, '_>,
    ) -> Result<Value<'a>> {
        let mut gathered = Gathered::default();
        let (mut indexed, mut keyed);
        let pairs: &mut dyn Iterator<Item = (Value<'a>, Result<Value<'a>>)> = match range {
            Value::List(list) => {
                indexed = (0..).map(Value::Int).zip(list.iter());
                &mut indexed
            }
            Value::Map(map) if plan.fold != Fold::SortBy => {
                keyed = map.entries(&mut self.meter)?.into_iter();
                &mut keyed
            }
            other => return Err(expected("list or map", other)),
        };
        for (key, value) in pairs {
            if matches!(plan.fold, Fold::All | Fold::Exists) {
                let cost = if plan.fold == Fold::All { 2 } else { 3 };
                self.meter.charge(cost)?;
                if gathered.hits > 0 {
                    break;
                }
            }
            let first = Local {
                value: Ok(key.clone()),
                outer: scope,
            };
            let second = Local {
                value,
                outer: if plan.pairs { Some(&first) } else { scope },
            };
            let binds_value = plan.pairs || matches!(range, Value::List(_));
            let inner = if binds_value { &second } else { &first };
            self.step(plan, key, Some(inner), &mut gathered)?;
        }
        self.finish(plan.fold, range, gathered)
    }

    fn step(
        &mut self,
        plan: &'a Loop,
        key: Value<'a>,
        scope: Scope<'a, '_>,
        so_far: &mut Gathered<'a>,
    ) -> Result<()> {
        self.meter.touch_values(1)?;
        if let Some(filter) = &plan.filter
            && !self.condition(filter, scope)?
        {
            return Ok(());
        }
        let cost = match plan.fold {
            Fold::All | Fold::Exists => {
                match self.condition(&plan.body, scope) {
                    Ok(holds) => so_far.hits += usize::from(holds == (plan.fold == Fold::Exists)),
                    Err(error) if so_far.failure.is_none() => so_far.failure = Some(error),
                    Err(_) => {}
                }
                1
            }
            Fold::ExistsOne => {
                let holds = self.condition(&plan.body, scope)?;
                so_far.hits += usize::from(holds);
                2 * u64::from(holds)
            }
            Fold::List | Fold::SortBy => {
                so_far.items.push(self.eval(&plan.body, scope)?);
                match plan.body {
                    Node::Constant(_) => 2,
                    _ => LIST_COST + 2,
                }
            }
            Fold::Map => {
                so_far.entries.push((key, self.eval(&plan.body, scope)?));
                3
            }
            Fold::MapEntries => {
                let added = self.eval(&plan.body, scope)?;
                self.add_entries(&added, &mut so_far.entries)?;
                2
            }
        };
        self.meter.charge(cost)
    }

    fn add_entries(
        &mut self,
        added: &Value<'a>,
        entries: &mut Vec<(Value<'a>, Value<'a>)>,
    ) -> Result<()> {
        let Value::Map(added) = added else {
            return Err(expected("map", added));
        };
        for (key, value) in added.entries(&mut self.meter)? {
            entries.push((key, value?));
        }
        Ok(())
    }

    fn finish(
        &mut self,
        fold: Fold,
        range: &Value<'a>,
        gathered: Gathered<'a>,
    ) -> Result<Value<'a>> {
        self.meter.charge(1)?;
        let hits = gathered.hits;
        match (fold, range) {
            (Fold::All | Fold::Exists, _) => match gathered.failure {
                Some(error) if hits == 0 => Err(error),
                _ => Ok(Value::Bool((hits > 0) == (fold == Fold::Exists))),
            },
            (Fold::ExistsOne, _) => {
                self.meter.charge(1)?;
                Ok(Value::Bool(hits == 1))
            }
            (Fold::SortBy, Value::List(list)) => {
                self.meter.charge(2)?;
                let items = list.to_vec(&mut self.meter)?;
                sort_by_keys(items, gathered.items, &mut self.meter)
            }
            (Fold::List | Fold::SortBy, _) => Value::list(gathered.items),
            (Fold::Map | Fold::MapEntries, _) => {
                let count = gathered.entries.len();
                let map = Map::new(gathered.entries)?;
                if map.len() < count {
                    return Err(Error::other("insert failed: a key already exists"));
                }
                Ok(Value::Map(map))
            }
        }
    }
}

//! Seeded random compositions.

use crdsmith_kubernetes::core::v1::{config_map, refs, service, service_port};
use crdsmith_runtime::prelude::*;
use crdsmith_runtime::{Dependency, Expr, Node, Template, Unset, cel};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::{App, AppSpec, AppSpecRef, AppStatus, Tier, spec};

const TEXTS: [&str; 8] = [
    "",
    "plain",
    "${HOME}",
    "a\"b'c\\",
    "}{",
    "two\nlines",
    "no",
    "$${",
];

type Nodes = Vec<Node<Expr<Value>>>;

struct Maker {
    rng: Rng,
    spec: AppSpecRef,
    /// What the objects so far offer to read, each with the nodes that it comes from.
    readable: Vec<(Expr<String>, Nodes)>,
    /// The nodes that the next object reads.
    read: Nodes,
    nodes: Nodes,
    /// Whether to read fields that only the server fills in.
    is_live: bool,
}

impl Maker {
    fn text(&mut self, depth: u8) -> Expr<String> {
        let literal = *self.rng.choice(&TEXTS).unwrap();
        match self.rng.u8(..if depth == 0 { 4 } else { 9 }) {
            0 => Template::<String>::new(literal).to_ref(),
            1 => self.spec.title(),
            2 => self.spec.host().unwrap_or(literal),
            3 | 4 => self.field(),
            5 => text!(
                "{}{}{}",
                self.text(depth - 1),
                literal,
                self.number(depth - 1)
            ),
            6 => self
                .flag(depth - 1)
                .then_else::<String>(self.text(depth - 1), self.text(depth - 1))
                .to_ref(),
            7 => self.optional(depth - 1).to_ref().unwrap_or(literal),
            _ => cel::<String>("text.upperAscii() + '}'", [("text", self.text(depth - 1))]),
        }
    }

    fn field(&mut self) -> Expr<String> {
        let Some((field, nodes)) = self.rng.choice(&self.readable).cloned() else {
            return self.spec.title();
        };
        self.read.extend(nodes);
        field
    }

    fn optional(&mut self, depth: u8) -> Template<String> {
        match self.rng.u8(..4) {
            0 => Template::new(self.spec.host()),
            1 => self.spec.login().map(|login| login.realm()),
            2 => self.spec.node_port().map(|port| text!("{}", port + 1)),
            _ => self.flag(depth).then_else(self.text(depth), Unset),
        }
    }

    fn number(&mut self, depth: u8) -> Expr<i32> {
        match self.rng.u8(..if depth == 0 { 2 } else { 4 }) {
            0 => self.spec.count(),
            1 => self.spec.node_port().unwrap_or(self.rng.i32(..9) % 9),
            2 => self.number(depth - 1) - (self.number(depth - 1) - 1),
            _ => self.number(depth - 1) % 7 * -2,
        }
    }

    fn flag(&mut self, depth: u8) -> Expr<bool> {
        match self.rng.u8(..if depth == 0 { 4 } else { 8 }) {
            0 => self.spec.enabled(),
            1 => self.spec.host().is_set(),
            2 => self.spec.tier().ne(Tier::Large),
            3 => self.spec.regions().any(|region| region.eq("eu")),
            4 => !self.flag(depth - 1),
            5 => self
                .flag(depth - 1)
                .or(self.flag(depth - 1).and(self.flag(depth - 1))),
            6 => self.number(depth - 1).ge(self.number(depth - 1)),
            _ => self.text(depth - 1).eq(self.text(depth - 1)),
        }
    }

    fn add(&mut self, graph: &mut Graph, name: Expr<String>, may_nest: bool) {
        if self.rng.u8(..3) == 0 {
            self.read.extend(self.rng.choice(&self.nodes).cloned());
        }
        let mut fields = Vec::new();
        let condition = if self.rng.u8(..4) == 0 {
            self.flag(1)
        } else {
            Template::<bool>::new(true).to_ref()
        };
        let added = match self.rng.u8(..if may_nest { 6 } else { 5 }) {
            0 => {
                let port = service_port(80).target_port(self.spec.node_port());
                let object = service(name)
                    .ports([port])
                    .with_annotation("note", self.optional(1));
                let node: Node<refs::Service> = graph.add(object);
                fields.extend(self.is_live.then(|| node.spec().session_affinity()));
                node.nodes()
            }
            1 => {
                let (regions, value) = (self.spec.regions(), self.text(1));
                let all = graph.add_each(regions, |region| {
                    config_map(text!("{}-{}", name, &region))
                        .data([("v", text!("{}{}", region, value))])
                });
                fields.extend(self.is_live.then(|| {
                    all.map::<String, _>(|object| object.data().get("v"))
                        .to_ref()
                        .join(",")
                }));
                all.nodes()
            }
            5 => {
                let given = AppSpec::factory()
                    .title(self.spec.title())
                    .host(self.optional(1))
                    .regions(["eu"])
                    .login(self.spec.login());
                let nested = graph
                    .nest(
                        &generate(self.rng.u64(..), self.is_live, false),
                        name,
                        given,
                    )
                    .when(&condition);
                for earlier in self.read.drain(..) {
                    nested.only_with(&earlier);
                }
                let text = nested.status().text().value();
                self.readable.push((text, nested.nodes()));
                return self.nodes.extend(nested.nodes());
            }
            _ => {
                let node = graph.add(
                    config_map(name).data(map! { "a" => self.text(2), "b" => self.optional(1) }),
                );
                fields.extend([node.name(), node.data().get("a")]);
                node.nodes()
            }
        };
        for field in fields {
            self.readable.push((field, added.clone()));
        }
        for node in added {
            for earlier in self.read.drain(..) {
                node.only_with(&earlier);
            }
            self.nodes.push(node.when(&condition));
        }
    }
}

fn generate(seed: u64, is_live: bool, may_nest: bool) -> Composition<App> {
    Composition::<App>::new(move |graph, this| {
        let mut maker = Maker {
            rng: Rng::with_seed(seed),
            spec: this.spec(),
            readable: Vec::new(),
            read: Vec::new(),
            nodes: Vec::new(),
            is_live,
        };
        let main = graph.add(config_map(this.name()));
        (0..maker.rng.u8(2..7)).for_each(|index| {
            maker.add(
                graph,
                text!("{}-{}", this.name(), i32::from(index)),
                may_nest,
            )
        });
        // A parent reads this with no guard, and kro takes no guarded read in a status.
        let field = if may_nest { maker.field() } else { main.name() };
        maker.readable.clear();
        AppStatus::factory()
            .text(text!("{}{}", field, maker.text(1)))
            .number(maker.number(1))
    })
}

pub(crate) fn case(seed: u64, is_live: bool) -> (Composition<App>, AppSpec) {
    let mut rng = Rng::with_seed(!seed);
    let fields = [
        ("title", json!(rng.choice(&TEXTS))),
        ("count", json!(rng.u8(..100))),
        ("enabled", json!(true)),
        ("tier", json!("Large")),
        ("regions", json!(["eu", "us"][..rng.usize(1..3)])),
        ("host", json!(rng.choice(&TEXTS))),
        ("nodePort", json!(rng.u16(1..9000))),
        (
            "login",
            json!({"user": "ann", "realm": rng.bool().then_some("corp")}),
        ),
    ];
    (
        generate(seed, is_live, true),
        spec(fields.into_iter().filter(|_| rng.bool()).collect()),
    )
}

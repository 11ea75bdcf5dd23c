//! `crdsmith graph`.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};

use crdsmith_runtime::deploy::{Member, MemberRole};

use crate::deploying::{self, ConnectionArgs};
use crate::{Answer, cluster, output};

/// A loop may have a thousand objects.
const OBJECTS_PER_BOX: usize = 5;

/// Draw an instance's objects, with an arrow from each to those that wait for it
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The instance
    name: String,
    /// How to print the graph
    #[arg(short, long, value_enum, default_value_t)]
    output: Notation,
    #[command(flatten)]
    connection: ConnectionArgs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Notation {
    #[default]
    Mermaid,
    /// For Graphviz
    Dot,
    /// One JSON object per line
    Json,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Answer> {
        let members = match cluster::block_on(async {
            Ok(self.connection.deployer().await?.members(&self.name).await)
        })? {
            Ok(members) => members,
            Err(error) => return deploying::answer(error),
        };
        let nodes: Vec<&[Member]> = members
            .chunk_by(|one, other| (&one.node, one.role) == (&other.node, other.role))
            .collect();
        let mut out = BufWriter::new(io::stdout().lock());
        match self.output {
            Notation::Json => members
                .iter()
                .try_for_each(|member| output::json_line(&mut out, member))?,
            Notation::Mermaid => {
                writeln!(out, "flowchart TD")?;
                for (index, node) in nodes.iter().enumerate() {
                    let lines: Vec<String> = labels(node)
                        .map(|line| line.chars().map(mermaid_character).collect())
                        .collect();
                    writeln!(out, "  n{index}[\"{}\"]", lines.join("<br>"))?;
                }
                edges(&nodes)
                    .into_iter()
                    .try_for_each(|(from, to)| writeln!(out, "  n{from} --> n{to}"))?;
            }
            Notation::Dot => {
                writeln!(out, "digraph \"{}\" {{\n  node [shape=box];", self.name)?;
                for (index, node) in nodes.iter().enumerate() {
                    let escape = |line: String| {
                        line.replace('\\', r"\\")
                            .replace('"', "\\\"")
                            .replace('&', "&amp;")
                    };
                    writeln!(
                        out,
                        "  n{index} [label=\"{}\"];",
                        labels(node).map(escape).collect::<Vec<_>>().join(r"\n")
                    )?;
                }
                edges(&nodes)
                    .into_iter()
                    .try_for_each(|(from, to)| writeln!(out, "  n{from} -> n{to};"))?;
                writeln!(out, "}}")?;
            }
        }
        out.flush()?;
        Ok(Answer::Yes)
    }
}

fn labels(node: &[Member]) -> impl Iterator<Item = String> {
    let more = (node.len() > OBJECTS_PER_BOX)
        .then(|| format!("and {} more", node.len() - OBJECTS_PER_BOX));
    let role = node.first().and_then(|member| match member.role {
        MemberRole::Retained => Some("(retained)".to_owned()),
        MemberRole::External => Some("(external)".to_owned()),
        MemberRole::Singleton => Some("(singleton)".to_owned()),
        _ => None,
    });
    node.iter()
        .take(OBJECTS_PER_BOX)
        .map(|member| member.object.to_string())
        .chain(more)
        .chain(role)
}

/// The names of RBAC objects may hold almost anything.
fn mermaid_character(character: char) -> String {
    let is_plain = character.is_alphanumeric() || " ./-()".contains(character);
    if is_plain {
        character.to_string()
    } else {
        format!("#{};", u32::from(character))
    }
}

/// From each dependency to its dependent.
fn edges(nodes: &[&[Member]]) -> Vec<(usize, usize)> {
    let (mut edges, mut indices) = (Vec::new(), HashMap::new());
    for (index, member) in nodes.iter().map(|node| &node[0]).enumerate() {
        edges.extend(
            member
                .needs
                .iter()
                .filter_map(|need| Some((*indices.get(need)?, index))),
        );
        if member.role != MemberRole::Retained {
            indices.insert(&member.node, index);
        }
    }
    edges
}

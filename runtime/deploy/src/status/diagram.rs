//! An instance's members as a graph to draw.

use std::collections::HashMap;

use super::{Member, MemberRole};

/// The nodes of an instance, and which waits for which.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagram<'a> {
    /// The objects of each node. A loop has several, and what a node has retained is a node apart.
    pub nodes: Vec<&'a [Member]>,
    /// From each dependency to its dependent, as indices into `nodes`.
    pub edges: Vec<(usize, usize)>,
}

impl<'a> Diagram<'a> {
    /// Groups what [`Deployer::members`](crate::Deployer::members) gave.
    pub fn new(members: &'a [Member]) -> Self {
        let is_same = |a: &Member, b: &Member| a.node == b.node && a.role == b.role;
        let nodes: Vec<_> = members.chunk_by(is_same).collect();
        let mut edges = Vec::new();
        let mut indices = HashMap::new();
        for (index, node) in nodes.iter().enumerate() {
            let member = &node[0];
            let needed = member.needs.iter().filter_map(|need| indices.get(need));
            edges.extend(needed.map(|&from| (from, index)));
            if member.role != MemberRole::Retained {
                indices.insert(&member.node, index);
            }
        }
        Self { nodes, edges }
    }
}

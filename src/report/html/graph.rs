//! Lays out the ontology and related skills as a wheel: broad concepts at the hub, narrow ones
//! around them, and entries and skills on the rim. The same library always gives the same picture.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::f64::consts::TAU;
use std::fmt;

use super::related::{self, SkillRelation};
use crate::base::text::clip;
use crate::library::Library;
use crate::upkeep::refs::{RefEntry, Refs, Relations};

/// With more places on the rim than this, names would overlap, so they wait for a selection.
const ROOM_FOR_NAMES: usize = 110;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum NodeKind {
    Broad,
    Concept,
    Entry,
    Skill,
}

impl NodeKind {
    pub fn name(self) -> &'static str {
        match self {
            NodeKind::Broad => "broad concept",
            NodeKind::Concept => "concept",
            NodeKind::Entry => "entry",
            NodeKind::Skill => "skill",
        }
    }
}

#[derive(Default)]
pub struct Graph<'a> {
    pub nodes: Vec<GraphNode<'a>>,
    pub edges: Vec<GraphEdge>,
    /// The places on the rim that are taken, gaps included.
    places: usize,
    index: HashMap<NodeKey<'a>, usize>,
}

type NodeKey<'a> = (NodeKind, &'a str);

pub struct GraphNode<'a> {
    pub kind: NodeKind,
    pub name: &'a str,
    pub note: &'a str,
    /// Its place on the rim, or the middle of the places below it.
    place: f64,
}

pub struct GraphEdge {
    pub from: usize,
    pub to: usize,
    pub style: &'static str,
    /// What the relation is called from each end.
    pub names: [&'static str; 2],
}

impl<'a> Graph<'a> {
    /// Skills that are related to nothing are left out.
    pub fn of(refs: Option<&'a Refs>, library: &'a Library) -> Self {
        let mut graph = Self::default();
        if let Some(refs) = refs {
            graph.place_refs(refs);
            graph.link_refs(refs);
        }
        let relations = related::relations(library, refs);
        let mut related = BTreeSet::new();
        for &(skill, relation, other) in &relations {
            related.insert(skill);
            if matches!(relation, SkillRelation::Mentions | SkillRelation::Resembles) {
                related.insert(other);
            }
        }
        for skill in &library.skills {
            if related.contains(skill.id.as_str()) {
                graph.add_to_rim(NodeKind::Skill, &skill.id, &skill.description);
            }
        }
        for (skill, relation, other) in relations {
            let mut link = |kind, style, names| {
                graph.link((NodeKind::Skill, skill), (kind, other), style, names);
            };
            match relation {
                SkillRelation::Mentions => {
                    link(NodeKind::Skill, "instead", ["mentions", "mentioned by"]);
                }
                SkillRelation::Resembles => {
                    link(NodeKind::Skill, "opposes", ["described alike"; 2])
                }
                SkillRelation::Cites => link(NodeKind::Entry, "instead", ["cites", "cited by"]),
                SkillRelation::Covers => {
                    link(NodeKind::Concept, "covers", ["covers", "covered by"])
                }
            }
        }
        graph
    }

    fn place_refs(&mut self, refs: &'a Refs) {
        // An entry stands behind the first concept that it names.
        let mut homes = BTreeMap::<&str, Vec<&RefEntry>>::new();
        for entry in &refs.entries {
            homes
                .entry(entry.concepts.first().map_or("", |concept| &concept.name))
                .or_default()
                .push(entry);
        }
        let mut add_entries = |graph: &mut Self, concept: &str| {
            for entry in homes.remove(concept).unwrap_or_default() {
                graph.add_to_rim(NodeKind::Entry, &entry.id, &entry.title);
            }
        };
        for (broad, narrower) in &refs.ontology.levels {
            let first = self.places;
            add_entries(self, &broad.name);
            for narrow in narrower {
                let first = self.places;
                add_entries(self, &narrow.name);
                self.add_over(NodeKind::Concept, &narrow.name, first);
            }
            self.add_over(NodeKind::Broad, &broad.name, first);
            self.places += 1;
        }
        for entry in homes.into_values().flatten() {
            self.add_to_rim(NodeKind::Entry, &entry.id, &entry.title);
        }
    }

    fn link_refs(&mut self, refs: &'a Refs) {
        let Relations {
            covers,
            broader,
            opposes,
            supersedes,
            see_instead,
        } = refs.relations();
        for (entry, concept) in covers {
            let home = refs
                .entry(entry)
                .and_then(|entry| entry.concepts.first())
                .is_some_and(|first| first.name == concept);
            let style = if home { "tree" } else { "covers" };
            self.link(
                (NodeKind::Entry, entry),
                (NodeKind::Concept, concept),
                style,
                ["covers", "covered by"],
            );
        }
        let mut link_all = |pairs: BTreeSet<(&'a str, &'a str)>, kind, style, names| {
            for (from, to) in pairs {
                self.link((kind, from), (kind, to), style, names);
            }
        };
        link_all(broader, NodeKind::Concept, "tree", ["broader", "narrower"]);
        link_all(
            see_instead,
            NodeKind::Entry,
            "instead",
            ["see instead", "pointed to by"],
        );
        link_all(opposes, NodeKind::Entry, "opposes", ["opposes"; 2]);
        link_all(
            supersedes,
            NodeKind::Entry,
            "supersedes",
            ["supersedes", "superseded by"],
        );
    }

    fn add_to_rim(&mut self, kind: NodeKind, name: &'a str, note: &'a str) {
        self.add(GraphNode {
            kind,
            name,
            note,
            place: self.places as f64,
        });
        self.places += 1;
    }

    /// A concept, over the places from `first` on. One without entries still takes a place.
    fn add_over(&mut self, kind: NodeKind, name: &'a str, first: usize) {
        self.places = self.places.max(first + 1);
        self.add(GraphNode {
            kind,
            name,
            note: "",
            place: (first + self.places - 1) as f64 / 2.0,
        });
    }

    fn add(&mut self, node: GraphNode<'a>) {
        // Relations name a concept without saying its level.
        self.index
            .entry((node.kind.max(NodeKind::Concept), node.name))
            .or_insert_with(|| {
                self.nodes.push(node);
                self.nodes.len() - 1
            });
    }

    fn link(
        &mut self,
        from: NodeKey<'a>,
        to: NodeKey<'a>,
        style: &'static str,
        names: [&'static str; 2],
    ) {
        if let (Some(&from), Some(&to)) = (self.index.get(&from), self.index.get(&to)) {
            self.edges.push(GraphEdge {
                from,
                to,
                style,
                names,
            });
        }
    }

    pub fn crowded(&self) -> bool {
        self.places > ROOM_FOR_NAMES
    }

    /// The nodes of each kind that has any, by name, with their numbers.
    pub fn by_kind(&self) -> BTreeMap<NodeKind, BTreeSet<(&str, usize)>> {
        let mut kinds = BTreeMap::<_, BTreeSet<_>>::new();
        for (at, node) in self.nodes.iter().enumerate() {
            kinds.entry(node.kind).or_default().insert((node.name, at));
        }
        kinds
    }

    pub fn has(&self, style: &str) -> bool {
        self.edges.iter().any(|edge| edge.style == style)
    }

    fn polar(&self, node: &GraphNode) -> Polar {
        let radius = match node.kind {
            NodeKind::Broad if self.crowded() => 130.0,
            NodeKind::Broad => 70.0,
            NodeKind::Concept if self.crowded() => 200.0,
            NodeKind::Concept => 160.0,
            NodeKind::Entry | NodeKind::Skill => 250.0,
        };
        let angle = TAU * ((node.place + 0.5) / self.places as f64 - 0.25);
        Polar { angle, radius }
    }

    pub fn spot(&self, node: &GraphNode) -> String {
        self.polar(node).to_string()
    }

    pub fn label(&self, node: &GraphNode) -> NodeLabel {
        let angle = self.polar(node).angle;
        let degrees = angle.to_degrees();
        let label = |transform: String, anchor| NodeLabel {
            text: clip(node.name, 22),
            transform,
            anchor,
        };
        if matches!(node.kind, NodeKind::Broad | NodeKind::Concept) {
            label("translate(0 -15)".to_owned(), "middle")
        } else if angle.cos() >= 0.0 {
            label(format!("rotate({degrees:.1}) translate(11)"), "start")
        } else {
            let upright = degrees - 180.0;
            label(format!("rotate({upright:.1}) translate(-11)"), "end")
        }
    }

    /// Branches run along the spokes, and all other edges bend towards the hub.
    pub fn path(&self, edge: &GraphEdge) -> String {
        let from = self.polar(&self.nodes[edge.from]);
        let to = self.polar(&self.nodes[edge.to]);
        let mut radius = (from.radius + to.radius) / 2.0;
        if edge.style != "tree" {
            let apart = ((from.angle - to.angle) / 2.0).sin().abs();
            radius *= 0.85 - 0.6 * apart;
        }
        let first_bend = Polar { radius, ..from };
        let second_bend = Polar { radius, ..to };
        format!("M{from}C{first_bend} {second_bend} {to}")
    }
}

pub struct NodeLabel {
    pub text: String,
    pub transform: String,
    pub anchor: &'static str,
}

/// A point of the wheel. It is shown as SVG's x and y.
#[derive(Clone, Copy)]
struct Polar {
    /// Radians clockwise from three o'clock.
    angle: f64,
    radius: f64,
}

impl fmt::Display for Polar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let x = self.radius * self.angle.cos();
        let y = self.radius * self.angle.sin();
        write!(f, "{x:.1} {y:.1}")
    }
}

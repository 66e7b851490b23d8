use std::fmt::Write as _;

use petgraph::visit::EdgeRef;

use crate::{Graph, graph::Edge};

#[derive(Clone, Copy, Debug)]
pub enum Notation {
    Dot,
    Mermaid,
}

impl Graph {
    /// A dashed edge orders two steps; a solid one also stops the second if the first fails.
    pub fn draw(&self, notation: Notation) -> String {
        let mut text = String::from(match notation {
            Notation::Dot => "digraph install {\n  rankdir=LR;\n  node [shape=box];\n",
            Notation::Mermaid => "flowchart LR\n",
        });
        for (index, step) in self.steps().enumerate() {
            let label = step.id.to_string().replace(['"', '\\'], "_");
            let _ = match notation {
                Notation::Dot => writeln!(text, "  s{index} [label=\"{label}\"];"),
                Notation::Mermaid => writeln!(text, "  s{index}[\"{label}\"]"),
            };
        }
        for edge in self.0.edge_references() {
            let (arrow, end) = match (notation, edge.weight()) {
                (Notation::Dot, Edge::Needs) => ("->", ";"),
                (Notation::Dot, Edge::Follows) => ("->", " [style=dashed];"),
                (Notation::Mermaid, Edge::Needs) => ("-->", ""),
                (Notation::Mermaid, Edge::Follows) => ("-.->", ""),
            };
            let _ = writeln!(
                text,
                "  s{} {arrow} s{}{end}",
                edge.source().index(),
                edge.target().index()
            );
        }
        if let Notation::Dot = notation {
            text.push_str("}\n");
        }
        text
    }
}

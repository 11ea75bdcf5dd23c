//! Reports for people, in the manner of rustc.

use annotate_snippets::{self as snippets, AnnotationKind, Origin, Renderer, Snippet};
use crdsmith_schema::printable;

use super::{Diagnostic, Level, Verdict};

/// A diagnostic for people.
pub(super) struct Paragraph {
    /// For a built object, what it says of which spot. A mistake in a base is found again in each
    /// overlay.
    pub(super) gist: Option<String>,
    pub(super) text: String,
}

pub(super) fn render(verdict: &Verdict<'_>, colour: bool) -> Vec<Paragraph> {
    // The excerpt is cut to size already.
    let renderer = if colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    let renderer = renderer.term_width(2000);
    let render = |diagnostic: &Diagnostic| Paragraph {
        gist: verdict.is_built().then(|| {
            let spot = (&diagnostic.file, diagnostic.line_and_column());
            format!("{spot:?}{}{:?}", diagnostic.message, diagnostic.path.last())
        }),
        text: render_one(&renderer, verdict, diagnostic) + "\n\n",
    };
    verdict.diagnostics.iter().map(render).collect()
}

fn render_one(renderer: &Renderer, verdict: &Verdict<'_>, diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.level {
        Level::Error => snippets::Level::ERROR,
        Level::Unchecked => snippets::Level::WARNING.with_name("unchecked"),
        Level::Warning => snippets::Level::WARNING,
    };
    let (file, headline) = (printable(&diagnostic.file), diagnostic.headline());
    let title = level.primary_title(printable(&headline));
    let help = diagnostic.help.as_deref().map(printable);
    let help = help.map(|help| snippets::Level::HELP.message(help));
    let position = diagnostic.line_and_column();
    let (Some(excerpt), Some((line, column))) = (verdict.excerpt(diagnostic), position) else {
        let mut origin = Origin::path(file);
        if let Some((line, column)) = position {
            origin = origin.line(line).char_column(column);
        }
        return renderer.render(&[title.element(origin).elements(help)]);
    };
    let before = excerpt.line.get(..excerpt.marked.start).unwrap_or_default();
    let shown = format!("{file}:{line}:{}", before.chars().count() + 1);
    let subject = verdict.subject();
    let label = subject.map(|subject| format!("in {}", printable(&subject)));
    let mark = AnnotationKind::Primary.span(excerpt.marked).label(label);
    let snippet = Snippet::source(&excerpt.line).path(&file).line_start(line);
    let rendered = renderer.render(&[title.element(snippet.annotation(mark)).elements(help)]);
    // The renderer counts the column in the excerpt, which may be cut or masked.
    rendered.replacen(&shown, &format!("{file}:{line}:{column}"), 1)
}

//! Reports for people, in the manner of rustc.

use annotate_snippets::{self as snippets, AnnotationKind, Origin, Renderer, Snippet};
use crdsmith_schema::printable;

use super::{Counts, Diagnostic, Level, Verdict};

pub(super) fn render(verdict: &Verdict<'_>, colour: bool) -> String {
    // The excerpt is cut to size already.
    let renderer = if colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    let renderer = renderer.term_width(2000);
    let render = |diagnostic| render_one(&renderer, verdict, diagnostic) + "\n\n";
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

pub(super) fn summary(counts: &Counts) -> String {
    let plural = |count: usize| if count == 1 { "" } else { "s" };
    let (objects, valid) = (counts.objects(), counts.valid);
    let mut line = format!("{objects} object{}: {valid} valid", plural(objects));
    let warnings = format!("warning{}", plural(counts.warnings));
    for (count, word) in [
        (counts.invalid, "invalid"),
        (counts.unchecked, "unchecked"),
        (counts.warnings, &warnings),
    ] {
        if count > 0 {
            line += &format!(", {count} {word}");
        }
    }
    line
}

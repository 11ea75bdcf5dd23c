//! Reports for people, in the manner of rustc.

use annotate_snippets::{self as snippets, AnnotationKind, Origin, Renderer, Snippet};
use crdsmith_schema::printable;

use super::{Level, Note, Tally, Verdict};

pub(super) fn render(verdict: &Verdict<'_>, colour: bool) -> String {
    // The excerpt is cut to size already.
    let renderer = if colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    }
    .term_width(2000);
    verdict
        .notes
        .iter()
        .map(|note| render_note(&renderer, verdict, note) + "\n\n")
        .collect()
}

fn render_note(renderer: &Renderer, verdict: &Verdict<'_>, note: &Note) -> String {
    let level = match note.level {
        Level::Error => snippets::Level::ERROR,
        Level::Unchecked => snippets::Level::WARNING.with_name("unchecked"),
        Level::Warning => snippets::Level::WARNING,
    };
    let (file, headline) = (printable(verdict.file), note.headline());
    let title = level.primary_title(printable(&headline));
    let help = note
        .help
        .as_deref()
        .map(|help| snippets::Level::HELP.message(printable(help)));
    let Some((excerpt, (line, column))) = verdict.excerpt(note).zip(note.place()) else {
        let origin = Origin::path(file);
        let origin = note
            .place()
            .into_iter()
            .fold(origin, |origin, (line, column)| {
                origin.line(line).char_column(column)
            });
        return renderer.render(&[title.element(origin).elements(help)]);
    };
    let shown_column = excerpt
        .line
        .get(..excerpt.marked.start)
        .map_or(0, |before| before.chars().count())
        + 1;
    let label = verdict
        .subject()
        .map(|subject| format!("in {}", printable(&subject)));
    let mark = AnnotationKind::Primary.span(excerpt.marked).label(label);
    let snippet = Snippet::source(&excerpt.line)
        .path(&file)
        .line_start(line)
        .annotation(mark);
    // The renderer counts the column in the excerpt, which may be cut or masked.
    let rendered = renderer.render(&[title.element(snippet).elements(help)]);
    rendered.replacen(
        &format!("{file}:{line}:{shown_column}"),
        &format!("{file}:{line}:{column}"),
        1,
    )
}

pub(super) fn summary(tally: &Tally) -> String {
    let plural = |count: usize| if count == 1 { "" } else { "s" };
    let mut line = format!(
        "{} object{}: {} valid",
        tally.objects(),
        plural(tally.objects()),
        tally.valid
    );
    let warnings = format!("warning{}", plural(tally.warnings));
    let others = [
        (tally.invalid, "invalid"),
        (tally.unchecked, "unchecked"),
        (tally.warnings, &warnings),
    ];
    line.extend(
        others
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, word)| format!(", {count} {word}")),
    );
    line
}

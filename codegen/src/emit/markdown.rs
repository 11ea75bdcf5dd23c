//! Makes foreign text safe to stand in a doc comment.
//!
//! Descriptions are seldom meant as Markdown: `*.example.com` and `<name>` mean what they say. So
//! the parser that rustdoc uses only finds the code in them, and everything else is escaped.

use crdsmith_schema::printable;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::descriptions::ends_sentence;

/// A longer pattern or default would bury the rest.
const MAX_CODE_CHARS: usize = 160;

/// Text as inline code.
pub(super) fn code(text: &str) -> String {
    let mut shown: String = printable(text).chars().take(MAX_CODE_CHARS).collect();
    if text.chars().nth(MAX_CODE_CHARS).is_some() {
        shown.push('…');
    }
    if shown.is_empty() {
        return "`\"\"`".to_owned();
    }
    if !shown.contains('`') {
        return format!("`{shown}`");
    }
    let longest_run = shown.split(|c| c != '`').map(str::len).max();
    let ticks = "`".repeat(longest_run.unwrap_or(0) + 1);
    format!("{ticks} {shown} {ticks}")
}

/// A description with no doctest, no link to an item and no HTML. Lists and code stay what they
/// are.
pub(super) fn prose(description: &str) -> String {
    let mut text = String::new();
    let mut has_fence = false;
    for line in description.trim().lines() {
        // Go comments indent their fences, and Markdown would then not see them.
        let bare = line.trim();
        let is_fence = bare.starts_with("```") || bare.starts_with("~~~");
        let line = if is_fence { bare } else { line.trim_end() };
        text += &printable(&line.replace('\t', "    "));
        text.push('\n');
        has_fence |= is_fence;
    }
    let mut lines = Vec::new();
    let mut done = 0;
    if has_fence {
        let mut in_block = false;
        let mut block = String::new();
        for (event, range) in Parser::new(&text).into_offset_iter() {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => in_block = true,
                Event::Text(code) if in_block => block += &code,
                Event::End(TagEnd::CodeBlock) if in_block => {
                    push_paragraphs(&text[done..range.start], &mut lines);
                    lines.push("```text".to_owned());
                    lines.extend(block.lines().map(|line| line.replace("```", "'''")));
                    lines.push("```".to_owned());
                    done = range.end + usize::from(text[range.end..].starts_with('\n'));
                    in_block = false;
                    block.clear();
                }
                _ => {}
            }
        }
    }
    push_paragraphs(&text[done..], &mut lines);
    lines.join("\n")
}

/// The first sentence of a description.
pub(super) fn summary(description: &str) -> String {
    let paragraph = description.trim().split("\n\n").next();
    let text = single_spaced(paragraph.unwrap_or_default());
    let mut ends = text.match_indices('.').map(|(dot, _)| dot + 1);
    let end = ends.find(|&end| ends_sentence(&text, end));
    let mut sentence = escape_line(&printable(&text[..end.unwrap_or(text.len())]));
    // Our own sentences follow it.
    if !sentence.is_empty() && !sentence.ends_with(['.', '!', '?', ':']) {
        sentence.push('.');
    }
    sentence
}

fn push_paragraphs(text: &str, lines: &mut Vec<String>) {
    for line in text.lines() {
        // Any indentation, also after a bullet, could start a code block.
        let line = single_spaced(line);
        if !line.is_empty() || lines.last().is_some_and(|last| !last.is_empty()) {
            lines.push(escape_line(&line));
        }
    }
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn escape_line(line: &str) -> String {
    let (mut escaped, line) = match line.strip_prefix("* ") {
        Some(item) => ("- ".to_owned(), item),
        None => (String::new(), line),
    };
    // A row of these would turn the line above into a heading.
    if !line.is_empty() && line.chars().all(|c| matches!(c, '=' | '-' | ' ')) {
        escaped.push('\\');
    }
    let mut done = 0;
    if line.contains('`') {
        for (event, range) in Parser::new(line).into_offset_iter() {
            if let Event::Code(_) = event {
                escape(&line[done..range.start], &mut escaped);
                done = range.end;
                escaped += &line[range];
            }
        }
    }
    escape(&line[done..], &mut escaped);
    escaped
}

/// Escapes punctuation, and makes links of URLs, since rustdoc warns of bare ones.
fn escape(text: &str, out: &mut String) {
    let mut url_end = 0;
    for (index, c) in text.char_indices() {
        if index < url_end {
            continue;
        }
        if c == 'h'
            && let Some(url) = leading_url(&text[index..])
        {
            out.extend(["<", url, ">"]);
            url_end = index + url.len();
            continue;
        }
        let needs_escape = match c {
            '_' => {
                !text[..index].ends_with(char::is_alphanumeric)
                    || !text[index + 1..].starts_with(char::is_alphanumeric)
            }
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '#' | '~' | '|' | '&' => true,
            _ => false,
        };
        if needs_escape {
            out.push('\\');
        }
        out.push(c);
    }
}

fn leading_url(text: &str) -> Option<&str> {
    if !text.starts_with("http://") && !text.starts_with("https://") {
        return None;
    }
    let mut words = text.split(|c: char| !c.is_ascii_graphic() || "<>\"`".contains(c));
    let ends_sentence = |c| ".,;:)]'!?".contains(c);
    Some(words.next()?.trim_end_matches(ends_sentence))
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::Options;

    use super::*;

    #[test]
    fn descriptions_become_harmless_markdown() {
        for (text, expected) in [
            ("A.\n\n\n    indented\n-     item", "A.\n\nindented\n- item"),
            ("```yaml\n  a: [b]\n", "```text\n  a: [b]\n```"),
            ("A:\n\t~~~\n```\n\t~~~\nB", "A:\n```text\n'''\n```\nB"),
            (
                "[x], <y>, `a<b>`, ``c`` `",
                r"\[x\], \<y\>, `a<b>`, ``c`` \`",
            ),
            (
                "(https://example.com/a_b). snake_case _x",
                r"(<https://example.com/a_b>). snake_case \_x",
            ),
            (
                "* one\n===\nend\r*/ \u{202e}",
                "- one\n\\===\nend\\\\r\\*/ \\\\u{202e}",
            ),
        ] {
            assert_eq!(prose(text), expected);
        }
        assert_eq!(code("a`b\n"), r"`` a`b\n ``");
    }

    fn assert_harmless(markdown: &str) {
        let broken = |link| panic!("{link:?} in:\n{markdown}");
        let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES;
        for event in Parser::new_with_broken_link_callback(markdown, options, Some(broken)) {
            let is_harmless = match &event {
                Event::Start(Tag::CodeBlock(kind)) => *kind == CodeBlockKind::Fenced("text".into()),
                Event::Start(Tag::Link { dest_url, .. }) => dest_url.starts_with("http"),
                Event::Start(Tag::Heading { .. }) | Event::Html(_) | Event::InlineHtml(_) => false,
                _ => true,
            };
            assert!(is_harmless, "{event:?} in:\n{markdown}");
        }
    }

    proptest::proptest! {
        #[test]
        fn no_text_gives_a_doctest_a_broken_link_or_html(
            text in r"(```|~~~|http://|\n|\n|    |- |1\. |<a>|\[a\]|[-a `*_>#=:()\\\t\r]){0,40}"
        ) {
            assert_harmless(&prose(&text));
            assert_harmless(&format!("{} Required.", summary(&text)));
            assert_harmless(&code(&text));
        }
    }
}

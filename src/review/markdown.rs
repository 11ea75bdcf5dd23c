//! The review for a pull request. All foreign text stands in code spans, where GitHub sees no
//! markup, no mention and no link.

use super::Review;
use super::outline::{Detail, Item, Outline, clip};

/// GitHub takes 65,536 characters. The rest is for the words around the review.
const MAX_BYTES: usize = 60_000;

pub(super) fn render(review: &Review, all: bool) -> String {
    let outline = Outline::new(review);
    if all {
        return page(review, &outline, Detail::ALL);
    }
    let fullest = Detail {
        width: 300,
        ..Detail::ALL
    };
    let mut shown = String::new();
    for detail in fullest.and_less() {
        shown = page(review, &outline, detail);
        if shown.len() <= MAX_BYTES {
            break;
        }
    }
    shown
}

fn page(review: &Review, outline: &Outline<'_>, detail: Detail) -> String {
    let mut page = match &review.title {
        Some(title) => format!("## {}\n\n", code(&clip(title, detail.width))),
        None => String::new(),
    };
    page += &format!("{}\n", outline.summary());
    for section in outline.sections(detail) {
        page += &format!("\n### {}\n", section.title);
        if !section.items.is_empty() || section.rest.is_some() {
            page.push('\n');
        }
        for item in &section.items {
            add_item(item, &mut page);
        }
        if let Some(rest) = section.rest {
            page += &format!("- ... {rest}\n");
        }
    }
    if detail != Detail::ALL && !review.changes.is_empty() {
        page += "\n`--all` prints each change in full.\n";
    }
    page
}

fn add_item(item: &Item, page: &mut String) {
    let label = item.label.map(|label| format!("{label}: "));
    *page += &format!("- {}{}\n", label.unwrap_or_default(), code(&item.place));
    for message in &item.messages {
        *page += &format!("  - {}\n", code(message));
    }
    if item.more_messages > 0 {
        *page += &format!("  - ... and {} more\n", item.more_messages);
    }
    if !item.sites.is_empty() {
        *page += &format!(
            "\n  <details><summary>{} places</summary>\n\n",
            item.sites.len()
        );
        for site in &item.sites {
            *page += &format!("  - {}\n", code(site));
        }
        *page += "\n  </details>\n";
    }
}

/// A code span for one line, fenced by more backticks than it holds in a row.
fn code(line: &str) -> String {
    let longest = line.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let space = if longest > 0 || line.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{space}{line}{space}{fence}")
}

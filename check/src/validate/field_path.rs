//! Reads the paths of a rule's `fieldPath` and of selectable fields.

/// The keys of a path such as `.limits['example.com/gpu']`.
pub(super) fn parse(mut rest: &str) -> Option<Vec<String>> {
    let mut keys = Vec::new();
    while !rest.is_empty() {
        let key;
        (key, rest) = match rest.strip_prefix("['") {
            Some(quoted) => read_quoted(quoted)?,
            None => read_plain(rest.strip_prefix('.')?)?,
        };
        keys.push(key);
    }
    Some(keys)
}

/// The server takes even a delimiter for a key, if it stands right after a dot.
fn read_plain(text: &str) -> Option<(String, &str)> {
    let length = text.find(['.', '[', ']']).unwrap_or(text.len());
    let (key, rest) = text.split_at_checked(length.max(1))?;
    Some((key.to_owned(), rest))
}

fn read_quoted(text: &str) -> Option<(String, &str)> {
    let (mut key, mut chars) = (String::new(), text.chars());
    loop {
        key.push(match chars.next()? {
            '\'' => return Some((key, chars.as_str().strip_prefix(']')?)),
            '\\' => match chars.next()? {
                'a' => '\x07',
                'b' => '\x08',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\x0b',
                plain @ ('\'' | '\\') => plain,
                _ => return None,
            },
            plain => plain,
        });
    }
}

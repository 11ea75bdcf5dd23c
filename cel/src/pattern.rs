//! Go's regular expressions, rewritten for the `regex` crate.

use regex::{Regex, RegexBuilder};

use crate::error::{Error, ErrorKind};

/// A regular expression with the syntax and meaning of Go's RE2, as in a schema's `pattern` and
/// CEL's `matches`.
///
/// It is unanchored; `\d`, `\w`, `\s` and `\b` are ASCII; `\Q..\E` and octal escapes work; a stray
/// brace, and `[`, `&&` or `~~` in a class, are literal. Groups may nest 32 deep. Matching takes
/// linear time.
///
/// ```
/// let pattern = crdsmith_cel::Pattern::new(r"^\d+{x}$")?;
/// assert!(pattern.is_match("12{x}"));
/// assert!(!pattern.is_match("١٢{x}"));
/// # Ok::<(), crdsmith_cel::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pattern(pub(crate) Regex);

const MAX_REPEAT: u32 = 1000;
/// Compiling recurses, and takes about 25 kB of stack for each level in a debug build.
const MAX_NESTING: usize = 32;
/// Room for a Unicode class such as `\pL` repeated as often as Go allows.
const MAX_COMPILED_BYTES: usize = 64 << 20;
const TOO_DEEP: &str = "groups nest too deep";
const TOO_LARGE: &str = "it is too large";

impl Pattern {
    /// Compiles a pattern. That takes from tens of microseconds to milliseconds, so keep the
    /// result.
    ///
    /// # Errors
    /// [`ErrorKind::Syntax`] if Go would refuse it, or if it is too large.
    pub fn new(pattern: &str) -> Result<Self, Error> {
        Self::build(pattern, ErrorKind::Syntax)
    }

    /// Tells whether Go would take a pattern, mostly without the work of compiling it.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn check(pattern: &str) -> Result<(), Error> {
        let translated = Self::translate(pattern)?;
        // Only the `regex` crate knows the names of Unicode's classes.
        if translated.contains(r"\p") || translated.contains(r"\P") {
            Self::new(pattern)?;
        }
        Ok(())
    }

    /// A pattern in the syntax of the `regex` crate, with the meaning that it has in Go.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn translate(pattern: &str) -> Result<String, Error> {
        let (translated, _) =
            translate(pattern).map_err(|cause| invalid(ErrorKind::Syntax, cause))?;
        Ok(translated)
    }

    /// Whether the pattern matches anywhere in the text.
    pub fn is_match(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    pub(crate) fn build(pattern: &str, failure: ErrorKind) -> Result<Self, Error> {
        let (translated, _) = translate(pattern).map_err(|cause| invalid(failure, cause))?;
        let mut builder = RegexBuilder::new(&translated);
        match builder.size_limit(MAX_COMPILED_BYTES).build() {
            Ok(regex) => Ok(Self(regex)),
            Err(regex::Error::CompiledTooBig(_)) => Err(invalid(failure, TOO_LARGE)),
            Err(_) => Err(invalid(failure, "unknown character class")),
        }
    }
}

pub(crate) fn invalid(kind: ErrorKind, cause: &str) -> Error {
    let error = Error::new(kind, format!("invalid regular expression: {cause}"));
    if [TOO_DEEP, TOO_LARGE].contains(&cause) {
        error.own_limit()
    } else {
        error
    }
}

/// The cause of a refusal. It does not quote the pattern, which may be a value.
type Translated<T> = Result<T, &'static str>;

/// The pattern in the `regex` crate's syntax, and roughly how many bytes it will compile to.
pub(crate) fn translate(pattern: &str) -> Translated<(String, usize)> {
    let mut translator = Translator {
        rest: pattern,
        out: String::with_capacity(pattern.len() * 2),
    };
    let copies = translator.sequence(0)? as usize;
    let once = 32 * pattern.len() + 32_768 * translator.out.matches(r"\p").count();
    let bytes = once.saturating_mul(copies).min(MAX_COMPILED_BYTES);
    Ok((translator.out, bytes))
}

struct Translator<'p> {
    rest: &'p str,
    out: String,
}

impl<'p> Translator<'p> {
    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let rest = self.rest.strip_prefix(prefix);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// Passes on so many bytes unchanged.
    fn copy(&mut self, length: usize) {
        let (copied, rest) = self.rest.split_at(length);
        self.out.push_str(copied);
        self.rest = rest;
    }

    /// Translates up to the end of the group, and gives the most copies that it makes of any one
    /// atom.
    fn sequence(&mut self, depth: usize) -> Translated<u32> {
        let mut most = 1;
        // The copies within what came last, if that can be repeated.
        let mut last = None;
        loop {
            if let Some(times) = self.repetition()? {
                let copies = last.take().ok_or("nothing to repeat")? * times.max(1);
                most = most.max(copies);
                if most > MAX_REPEAT {
                    return Err("a repeat count is too large");
                }
                continue;
            }
            last = Some(1);
            match self.next() {
                None if depth == 0 => return Ok(most),
                None => return Err("missing closing )"),
                Some(')') if depth == 0 => return Err("unexpected )"),
                Some(')') => return Ok(most),
                Some('(') => last = self.group(depth)?,
                Some('[') => self.class()?,
                Some('\\') => self.escape()?,
                Some('|') => {
                    self.out.push('|');
                    last = None;
                }
                Some(c @ ('.' | '^' | '$')) => self.out.push(c),
                Some(c) => self.literal(c.into()),
            }
            most = most.max(last.unwrap_or(1));
        }
    }

    /// Translates a repetition, if one is next, and gives its count.
    fn repetition(&mut self) -> Translated<Option<u32>> {
        let (length, times) = match self.rest.as_bytes().first() {
            Some(b'*' | b'+' | b'?') => (1, 1),
            Some(b'{') => match counted(self.rest) {
                Some((_, min, Some(max))) if min > max => {
                    return Err("a repeat count is out of order");
                }
                Some((length, min, max)) => (length, max.unwrap_or(min).min(MAX_REPEAT + 1)),
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        let is_lazy = self.rest[length..].starts_with('?');
        self.copy(length + usize::from(is_lazy));
        Ok(Some(times))
    }

    /// Gives `None` for one that only sets flags.
    fn group(&mut self, depth: usize) -> Translated<Option<u32>> {
        if depth == MAX_NESTING {
            return Err(TOO_DEEP);
        }
        let mut flags = String::new();
        if self.eat("?P<") || self.eat("?<") {
            let (name, rest) = self.rest.split_once('>').ok_or("invalid named group")?;
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                return Err("invalid named group");
            }
            self.rest = rest;
        } else if self.eat("?") {
            flags = self.flags()?;
            if self.next() == Some(')') {
                if !flags.is_empty() {
                    self.out.extend(["(?", &flags, ")"]);
                }
                return Ok(None);
            }
        }
        self.out.extend(["(?", &flags, ":"]);
        let copies = self.sequence(depth + 1)?;
        self.out.push(')');
        Ok(Some(copies))
    }

    /// The flags up to `:` or `)`, each once.
    fn flags(&mut self) -> Translated<String> {
        const UNSUPPORTED: &str = "unsupported group syntax";
        const FLAGS: &str = "imsU";
        let end = self.rest.find([':', ')']).ok_or(UNSUPPORTED)?;
        let (written, rest) = self.rest.split_at(end);
        let (on, off) = written.split_once('-').unwrap_or((written, ""));
        let mut letters = on.chars().chain(off.chars());
        if written.ends_with('-') || !letters.all(|flag| FLAGS.contains(flag)) {
            return Err(UNSUPPORTED);
        }
        self.rest = rest;
        let mut flags = FLAGS.replace(|flag| !on.contains(flag) || off.contains(flag), "");
        if !off.is_empty() {
            flags.push('-');
            flags.extend(FLAGS.chars().filter(|&flag| off.contains(flag)));
        }
        Ok(flags)
    }

    fn escape(&mut self) -> Translated<()> {
        let assertions = [
            ("A", r"\A"),
            ("z", r"\z"),
            ("b", r"(?-u:\b)"),
            ("B", r"(?-u:\B)"),
        ];
        if let Some((_, assertion)) = assertions.iter().find(|(letter, _)| self.eat(letter)) {
            self.out.push_str(assertion);
        } else if self.eat("Q") {
            let (quoted, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
            if quoted.is_empty() {
                self.out.push_str("(?:)");
            }
            for c in quoted.chars() {
                self.literal(c.into());
            }
            self.rest = rest;
        } else if !self.class_escape()? {
            let code = self.escaped_character()?;
            self.literal(code);
        }
        Ok(())
    }

    /// After a backslash, translates a class such as `\d` or `\pL`, if one is next.
    fn class_escape(&mut self) -> Translated<bool> {
        let Some(letter) = self.rest.chars().next().filter(|c| "dDsSwWpP".contains(*c)) else {
            return Ok(false);
        };
        self.next();
        let mut negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9".to_owned(),
            's' => r"\t\n\f\r ".to_owned(),
            'w' => "0-9A-Za-z_".to_owned(),
            _ => {
                let name = self.class_name().ok_or("unknown character class")?;
                negated ^= name.starts_with('^');
                match name.trim_start_matches('^') {
                    // No text holds a surrogate, and the regex crate has no class for them.
                    "Cs" => "a&&b".to_owned(),
                    name => format!(r"\p{{{name}}}"),
                }
            }
        };
        let opening = if negated { "[^" } else { "[" };
        self.out.extend([opening, &members, "]"]);
        Ok(true)
    }

    /// After `\p`, the name of a Unicode class, with any `^` before it.
    fn class_name(&mut self) -> Option<&'p str> {
        let (written, rest) = if self.eat("{") {
            self.rest.split_once('}')?
        } else {
            self.rest.split_at_checked(1)?
        };
        self.rest = rest;
        let name = written.strip_prefix('^').unwrap_or(written);
        let is_in_name = |c: char| c.is_ascii_alphabetic() || " _-".contains(c);
        (!name.is_empty() && name.chars().all(is_in_name)).then_some(written)
    }

    /// After a backslash, the code of the one character that it stands for.
    fn escaped_character(&mut self) -> Translated<u32> {
        const INVALID: &str = "invalid escape sequence";
        let next = self.rest.bytes().take(3);
        let octal = next.take_while(|byte| matches!(byte, b'0'..=b'7')).count();
        let (digits, radix) = if octal > 1 || self.rest.starts_with('0') {
            (self.rest.split_at_checked(octal), 8)
        } else if self.eat("x{") {
            (self.rest.split_once('}'), 16)
        } else if self.eat("x") {
            (self.rest.split_at_checked(2), 16)
        } else {
            return match self.next().ok_or("trailing backslash")? {
                c if c.is_ascii() && !c.is_ascii_alphanumeric() => Ok(c.into()),
                // The control characters 7 to 13, of which RE2 has no `\b`.
                c => "a_tnvfr".find(c).map(|at| at as u32 + 7).ok_or(INVALID),
            };
        };
        let (digits, rest) = digits.ok_or(INVALID)?;
        self.rest = rest;
        match u32::from_str_radix(digits, radix) {
            Ok(code) if code <= char::MAX.into() && !digits.starts_with('+') => Ok(code),
            _ => Err(INVALID),
        }
    }

    fn class(&mut self) -> Translated<()> {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        // A `]` in the first place is a member.
        let mut is_first = true;
        while is_first || !self.eat("]") {
            is_first = false;
            if self.posix_class()? {
                continue;
            }
            let escaped = self.eat("\\");
            if escaped && self.class_escape()? {
                continue;
            }
            let low = self.class_character(escaped)?;
            let mut high = low;
            if !self.rest.starts_with("-]") && self.eat("-") {
                let escaped = self.eat("\\");
                high = self.class_character(escaped)?;
            }
            self.range(low, high)?;
        }
        self.out.push(']');
        Ok(())
    }

    fn class_character(&mut self, escaped: bool) -> Translated<u32> {
        if escaped {
            self.escaped_character()
        } else {
            self.next().map(u32::from).ok_or("missing closing ]")
        }
    }

    fn posix_class(&mut self) -> Translated<bool> {
        const NAMES: [&str; 14] = [
            "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print",
            "punct", "space", "upper", "word", "xdigit",
        ];
        // Looking no further than a name could reach keeps the translation linear.
        let near = &self.rest[..self.rest.floor_char_boundary(64)];
        let inside = near.strip_prefix("[:").unwrap_or_default();
        let Some((name, _)) = inside.split_once(":]") else {
            return Ok(false);
        };
        if !NAMES.contains(&name.strip_prefix('^').unwrap_or(name)) {
            return Err("unknown character class");
        }
        self.copy(name.len() + "[::]".len());
        Ok(true)
    }

    /// Go lets a range end in a surrogate, which no text holds.
    fn range(&mut self, low: u32, high: u32) -> Translated<()> {
        if high < low {
            return Err("a character range is out of order");
        }
        let start = char::from_u32(low).map_or(0xE000, u32::from);
        let end = char::from_u32(high).map_or(0xD7FF, u32::from);
        self.literal(if start <= end { start } else { low });
        if start < end {
            self.out.push('-');
            self.literal(end);
        }
        Ok(())
    }

    fn literal(&mut self, code: u32) {
        match char::from_u32(code) {
            Some(c) if c.is_ascii_alphanumeric() => self.out.push(c),
            Some(_) => self.out += &format!(r"\x{{{code:X}}}"),
            None => self.out.push_str("[a&&b]"),
        }
    }
}

/// The length and bounds of the `{n}`, `{n,}` or `{n,m}` that the text starts with.
fn counted(text: &str) -> Option<(usize, u32, Option<u32>)> {
    let inside = text.get(1..)?;
    let (inside, rest) = inside.split_at(inside.find(|c: char| !c.is_ascii_digit() && c != ',')?);
    let (min, max) = inside.split_once(',').unwrap_or((inside, inside));
    let max = match max {
        "" => None,
        digits => Some(repeat_count(digits)?),
    };
    let counted = (inside.len() + 2, repeat_count(min)?, max);
    rest.starts_with('}').then_some(counted)
}

fn repeat_count(digits: &str) -> Option<u32> {
    let has_leading_zero = digits.starts_with('0') && digits != "0";
    if digits.is_empty() || digits.contains(',') || has_leading_zero {
        return None;
    }
    Some(digits.parse().unwrap_or(u32::MAX))
}

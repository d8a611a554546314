//! Hermes's SQLite database, opened read-only while the agent may be writing to it.

mod conversation;
mod copies;
mod lineage;
mod text;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, Row};

use super::event::{EventSink, LogEvent, ReadReport};
use crate::base::text::Diagnostic;
use crate::library::AgentApp;
use conversation::{HermesConversation, string};
use lineage::{HermesSession, Lineage, lineage};

/// `head` is the start of the file. `None` if it is some other program's database.
pub fn read(
    path: &Path,
    head: &[u8],
    sink: &mut EventSink,
) -> Result<Option<ReadReport>, Diagnostic> {
    let report = open(path, head).and_then(|database| read_all(&database, path, sink));
    report.map_err(|error| Diagnostic::new(path, format!("cannot read the database: {error}")))
}

fn open(path: &Path, head: &[u8]) -> rusqlite::Result<Connection> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let name = path.to_string_lossy();
    // With no write-ahead log there is no writer, and a plain read would leave one behind.
    let at_rest = head.get(18) == Some(&2) && !Path::new(&format!("{name}-wal")).exists();
    let database = if at_rest && cfg!(unix) {
        let escaped = name
            .replace('%', "%25")
            .replace('?', "%3f")
            .replace('#', "%23");
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags)?
    } else {
        Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY)?
    };
    database.busy_timeout(Duration::from_secs(5))?;
    Ok(database)
}

/// A select list of `wanted`, with NULL for what this version's table lacks.
fn columns(database: &Connection, table: &str, wanted: &[&str]) -> rusqlite::Result<Vec<String>> {
    let mut query = database.prepare("SELECT name FROM pragma_table_info(?1)")?;
    let present = query
        .query_map([table], |row| row.get(0))?
        .collect::<Result<HashSet<String>, _>>()?;
    Ok(wanted
        .iter()
        .map(|&name| if present.contains(name) { name } else { "NULL" }.to_owned())
        .collect())
}

fn read_all(
    database: &Connection,
    path: &Path,
    sink: &mut EventSink,
) -> rusqlite::Result<Option<ReadReport>> {
    // One snapshot, so that a compaction in progress is seen whole or not at all.
    let _snapshot = database.unchecked_transaction()?;
    let wanted = [
        "id",
        "source",
        "started_at",
        "parent_session_id",
        "model_config",
        "end_reason",
        "cwd",
    ];
    let about = columns(database, "sessions", &wanted)?;
    let fields = columns(database, "messages", &conversation::COLUMNS)?;
    if about[..3]
        .iter()
        .chain(&fields[..3])
        .any(|name| name == "NULL")
    {
        return Ok(None);
    }
    let session = |row: &Row| {
        Ok(HermesSession {
            id: string(row, 0),
            source: string(row, 1),
            started: row.get(2).unwrap_or_default(),
            parent: row.get(3).ok(),
            config: string(row, 4),
            end_reason: string(row, 5),
            cwd: string(row, 6),
        })
    };
    let mut query = database.prepare(&format!(
        "SELECT {} FROM sessions ORDER BY started_at, rowid",
        about.join(",")
    ))?;
    let sessions = query
        .query_map([], session)?
        .collect::<Result<Vec<_>, _>>()?;
    let parents: HashSet<&String> = sessions
        .iter()
        .filter_map(|session| session.parent.as_ref())
        .collect();
    let mut lineages: HashMap<&String, Lineage> = HashMap::new();
    let mut query = database.prepare(&format!(
        "SELECT {} FROM messages WHERE session_id = ?1 ORDER BY rowid",
        fields.join(",")
    ))?;
    let mut report = ReadReport {
        agent: AgentApp::Hermes,
        ..ReadReport::default()
    };
    for session in &sessions {
        let parent = session
            .parent
            .as_ref()
            .and_then(|parent| lineages.get(parent));
        let mut conversation = HermesConversation::new(lineage(session, parent));
        sink.accept(&conversation.lineage.origin, LogEvent::Activity);
        let mut rows = query.query([&session.id])?;
        while let Some(row) = rows.next()? {
            if conversation.row(row, sink).is_err() {
                report.skip(|| {
                    Diagnostic::new(
                        path,
                        format!("skipped a broken message in session {}", session.id),
                    )
                });
            }
        }
        conversation.end(sink);
        if parents.contains(&session.id) {
            lineages.insert(&session.id, conversation.lineage);
        }
    }
    Ok(Some(report))
}

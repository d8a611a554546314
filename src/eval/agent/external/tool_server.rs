//! Serves a case's scripted tools to an agent CLI: this binary, started again as an MCP server on stdio.

use std::io::{self, BufRead, Write};
use std::path::Path;
use std::process::ExitCode;

use serde_json::{Map, Value, json};

use super::shell;
use crate::eval::agent::TrialDirs;
use crate::library::cases::ScriptedTool;

/// The first argument by which this binary starts itself in this role.
const ROLE: &str = "__tools";
/// A CLI's own `WebFetch` cannot be scripted, so this server has it.
const WEB_SERVER: &str = "web";

fn server_and_name(tool: &ScriptedTool) -> (&str, &str) {
    tool.mcp_name().unwrap_or((WEB_SERVER, &tool.name))
}

/// The name that a case has for what a CLI calls `called`.
pub fn case_name<'a>(tools: &'a [ScriptedTool], called: &'a str) -> &'a str {
    let parts = called
        .strip_prefix("mcp__")
        .and_then(|rest| rest.split_once("__"));
    tools
        .iter()
        .find(|tool| Some(server_and_name(tool)) == parts)
        .map_or(called, |tool| &tool.name)
}

/// Writes the script where the model's commands cannot read it, and gives each server's `command` and `args`.
pub fn servers(dirs: &TrialDirs, tools: &[ScriptedTool]) -> io::Result<Map<String, Value>> {
    if tools.is_empty() {
        return Ok(Map::new());
    }
    let (exe, script) = (
        std::env::current_exe()?,
        shell::agents_home(dirs).join("tools.json"),
    );
    std::fs::create_dir_all(shell::agents_home(dirs))?;
    std::fs::write(&script, serde_json::to_vec(tools)?)?;
    let entry = |server| json!({"command": exe.to_string_lossy(), "args": [ROLE, script.to_string_lossy(), server]});
    Ok(tools
        .iter()
        .map(server_and_name)
        .map(|(server, _)| (server.to_owned(), entry(server)))
        .collect())
}

/// Plays the server, if this process was started as one.
pub fn serve_tools() -> Option<ExitCode> {
    let mut args = std::env::args_os().skip(1);
    args.next().filter(|first| first == ROLE)?;
    let (script, server) = args.next().zip(args.next())?;
    Some(
        serve(script.as_ref(), &server.to_string_lossy())
            .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS),
    )
}

fn serve(script: &Path, server: &str) -> io::Result<()> {
    let mut tools: Vec<ScriptedTool> = serde_json::from_slice(&std::fs::read(script)?)?;
    tools.retain(|tool| server_and_name(tool).0 == server);
    for line in io::stdin().lock().split(b'\n') {
        let request = super::parse(&line?);
        // A message without an id is a notice, which gets no answer.
        if let Some(id) = request.get("id") {
            let response = match result(&tools, server, &request) {
                Some(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
                None => {
                    json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32601, "message": "Method not found"}})
                }
            };
            writeln!(io::stdout(), "{response}")?;
        }
    }
    Ok(())
}

fn result(tools: &[ScriptedTool], server: &str, request: &Value) -> Option<Value> {
    let params = &request["params"];
    Some(match request["method"].as_str()? {
        "initialize" => json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": server, "version": "1"},
        }),
        "ping" => json!({}),
        "tools/list" => {
            let listed = |tool: &ScriptedTool| json!({"name": server_and_name(tool).1, "description": tool.description, "inputSchema": tool.input_schema});
            json!({"tools": tools.iter().map(listed).collect::<Value>()})
        }
        "tools/call" => {
            let tool = tools
                .iter()
                .find(|tool| params["name"] == server_and_name(tool).1)?;
            let told = tool.answer(params.get("arguments").unwrap_or(&json!({})));
            let (Ok(text) | Err(text)) = &told;
            json!({"content": [{"type": "text", "text": text}], "isError": told.is_err()})
        }
        _ => return None,
    })
}

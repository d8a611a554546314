//! One trial's conversation with the model, and its subagents'.

use std::collections::BTreeSet;

use serde_json::Value;

use super::files::{self, ToolError, ToolReply, argument};
use super::tool_folders::ToolFolders;
use super::{BuiltinAgent, prompt, search};
use crate::base::record::{Answer, LimitHit, TranscriptStep, TrialError};
use crate::base::sandbox::ShellJob;
use crate::eval::agent::{AgentTask, AwaitedLoad, first_request};
use crate::eval::machine::Hindrance;
use crate::model::{Message, ModelRequest, ToolCall, ToolResult, ToolSpec};

/// Whom a conversation's words are for.
#[derive(Clone, Copy, PartialEq)]
enum Audience {
    User,
    MainAgent,
}

pub struct BuiltinConversation<'a> {
    agent: &'a BuiltinAgent,
    task: &'a AgentTask<'a>,
    folders: ToolFolders<'a>,
    answer: Answer,
    /// The tools whose latest call arrived without readable arguments.
    garbled: BTreeSet<String>,
}

impl<'a> BuiltinConversation<'a> {
    pub fn new(agent: &'a BuiltinAgent, task: &'a AgentTask<'a>) -> Self {
        Self {
            agent,
            task,
            folders: ToolFolders::new(task.dirs, agent.sandbox.as_ref()),
            answer: Answer::default(),
            garbled: BTreeSet::new(),
        }
    }

    pub async fn run(mut self) -> Result<Answer, TrialError> {
        let task = self.task;
        self.answer.transcript.push(TranscriptStep::User {
            text: task.request.to_owned(),
        });
        let mut request = self.request(None, prompt::tools(task), task.preload, task.request);
        let mut turns_left = task.max_turns;
        loop {
            self.answer.text = self
                .converse(&mut request, &mut turns_left, Audience::User)
                .await?;
            if !self.answer.text.is_empty() && !task.is_decided(&self.answer) {
                self.answer.transcript.push(TranscriptStep::Assistant {
                    text: self.answer.text.clone(),
                });
            }
            let Some(reply) = task.reply(&self.answer).await? else {
                break;
            };
            if turns_left == 0 {
                self.answer.cut = Some(LimitHit::MaxTurns);
                break;
            }
            self.answer.transcript.push(TranscriptStep::User {
                text: reply.clone(),
            });
            request.messages.push(Message::User(reply));
        }
        // A model mends its own slip when it is told. What stays garbled may be the server's doing.
        if let Some(tool) = self.garbled.first()
            && !task.is_decided(&self.answer)
        {
            return Err(TrialError::Error(format!(
                "the arguments of a call to {tool} arrived garbled or empty; check the server's tool-call parser"
            )));
        }
        Ok(Answer {
            turns: Some(task.max_turns - turns_left),
            ..self.answer
        })
    }

    fn request(
        &self,
        role: Option<&str>,
        tools: Vec<ToolSpec>,
        preload: &[String],
        request: &str,
    ) -> ModelRequest {
        let dirs = self.task.dirs;
        let system = prompt::system(role, dirs, &tools, self.agent.list_budget);
        let user = dirs.opening(preload, request);
        ModelRequest {
            tools,
            thinking: true,
            ..first_request(&system, user, self.agent.max_tokens, self.task.seed)
        }
    }

    /// Goes on until the model stops calling tools, and gives its last words.
    async fn converse(
        &mut self,
        request: &mut ModelRequest,
        turns_left: &mut u32,
        audience: Audience,
    ) -> Result<String, TrialError> {
        let mut words = String::new();
        while !self.task.is_decided(&self.answer) {
            if *turns_left == 0 {
                self.answer.cut = Some(LimitHit::MaxTurns);
                break;
            }
            *turns_left -= 1;
            let reply = self.agent.client.call(request).await?;
            self.answer.spent += reply.spent;
            if reply.cut {
                self.answer.cut = Some(LimitHit::MaxTokens);
            }
            let calls = reply.calls.clone();
            let is_silent = reply.text.trim().is_empty();
            // A model may give its answer beside its last tool call, and then have nothing to add. One that was
            // cut while it thought has given none.
            if !is_silent || reply.cut {
                words.clone_from(&reply.text);
            }
            request.messages.push(Message::Assistant(reply));
            if calls.is_empty() {
                break;
            }
            if !is_silent && audience == Audience::User {
                self.answer.transcript.push(TranscriptStep::Assistant {
                    text: words.clone(),
                });
            }
            let mut results = Vec::new();
            for call in calls {
                if self.is_heeded(&call) {
                    results.push(self.use_tool(&call, &request.tools).await?);
                }
            }
            request.messages.push(Message::ToolResults(results));
        }
        Ok(words)
    }

    /// Once a trial is decided its calls are dropped. Skills that are asked for in one turn all load first, though.
    fn is_heeded(&self, call: &ToolCall) -> bool {
        let awaits_any = matches!(self.task.stop_at, Some(AwaitedLoad::AnyBut(_)));
        !self.task.is_decided(&self.answer) || (awaits_any && call.name == "Skill")
    }

    /// Runs the tool, and records the call in the transcript.
    async fn use_tool(
        &mut self,
        call: &ToolCall,
        offered: &[ToolSpec],
    ) -> Result<ToolResult, TrialError> {
        let input = &call.input;
        let tool = offered.iter().find(|tool| tool.name == call.name);
        let is_garbled = tool.is_some_and(|tool| is_garbled(input, tool));
        if is_garbled {
            self.garbled.insert(call.name.clone());
        } else {
            self.garbled.remove(&call.name);
        }
        let told = match tool.map(|tool| tool.name.as_str()) {
            _ if is_garbled => {
                Err("The arguments must be one JSON object, with the required fields.".into())
            }
            Some("Skill") => self.load(input),
            Some("Read") => files::read(&self.folders, input),
            Some("Write") => files::write(&self.folders, input),
            Some("Edit") => files::edit(&self.folders, input),
            Some("Glob") => search::glob(&self.folders, input),
            Some("Grep") => search::grep(&self.folders, input),
            Some("Bash") => self.bash(input).await,
            Some("Agent") => Box::pin(self.delegate(input)).await,
            Some(name)
                if let Some(tool) = self.task.tools.iter().find(|tool| tool.name == name) =>
            {
                tool.answer(input).map_err(ToolError::Complaint)
            }
            _ => {
                let missing = match input["subagent_type"].as_str() {
                    Some(agent) => format!("the agent `{agent}`"),
                    None => format!("the tool `{}`", call.name),
                };
                Err(self.lacks(missing))
            }
        };
        let (output, failed) = match told {
            Ok(output) => (output, false),
            Err(ToolError::Complaint(complaint)) => (complaint, true),
            Err(ToolError::Trial(error)) => return Err(error),
        };
        // A load has a step of its own, which no check or judge sees.
        let is_load = tool.is_some_and(|tool| tool.name == "Skill");
        if !is_load {
            self.answer.transcript.push(TranscriptStep::Tool {
                name: call.name.clone(),
                input: input.clone(),
                output: output.clone(),
                failed,
            });
        }
        let program_calls = self.task.dirs.programs.take_calls();
        self.answer.transcript.extend(program_calls);
        Ok(ToolResult {
            id: call.id.clone(),
            content: output,
            is_error: failed,
        })
    }

    fn load(&mut self, input: &Value) -> ToolReply {
        let name = argument(input, "skill")?;
        let Some(skill) = self.task.dirs.skill(name) else {
            // Before any skill has asked for it, an unknown name is just the model's guess.
            let was_asked_for = !self.answer.loaded.is_empty() || !self.task.preload.is_empty();
            return Err(if was_asked_for {
                self.lacks(format!("the skill `{name}`"))
            } else {
                format!("No skill is named `{name}`.").into()
            });
        };
        if skill.document.flag("disable-model-invocation") == Some(true) {
            return Err(format!("Only the user can start `{name}`.").into());
        }
        if !self.answer.loaded.contains(&skill.id) {
            self.answer.loaded.push(skill.id.clone());
        }
        self.answer.transcript.push(TranscriptStep::Load {
            skill: skill.id.clone(),
        });
        let arguments = input["args"].as_str().unwrap_or_default();
        Ok(self.task.dirs.body(skill, arguments))
    }

    async fn bash(&mut self, input: &Value) -> ToolReply {
        let command = argument(input, "command")?;
        let Some(sandbox) = &self.agent.sandbox else {
            return Err(self.lacks("a shell".to_owned()));
        };
        let dirs = self.task.dirs;
        let sandbox = dirs.programs.added_to(sandbox);
        let job = ShellJob {
            command,
            work_dir: &dirs.work,
            home: &dirs.home(),
            writable: &[&dirs.config],
            timeout: self.agent.timeout,
        };
        let output = sandbox.run(&job).await.map_err(|error| {
            ToolError::Trial(TrialError::Error(format!(
                "the shell did not start: {error}"
            )))
        })?;
        let hindrance = output
            .code
            .and_then(|code| Hindrance::of(code, &output.text));
        match hindrance {
            Some(Hindrance::Lacked(what)) => self.answer.lack(what),
            Some(Hindrance::Fault(error)) => return Err(ToolError::Trial(error)),
            None => {}
        }
        let ending = match output.code {
            Some(0) if output.text.trim().is_empty() => return Ok("(no output)".to_owned()),
            Some(0) => return Ok(output.text),
            Some(code) => format!("\n[exit code {code}]"),
            None if output.timed_out => {
                let seconds = job.timeout.as_secs_f64();
                self.answer
                    .lack(format!("more than {seconds} seconds for a command"));
                format!("\n[stopped after {seconds} seconds]")
            }
            None => {
                self.answer.lack("leave to finish a command".to_owned());
                String::new()
            }
        };
        Err((output.text + &ending).into())
    }

    async fn delegate(&mut self, input: &Value) -> ToolReply {
        let dirs = self.task.dirs;
        let name = argument(input, "subagent_type")?;
        let work = argument(input, "prompt")?;
        let agent = dirs
            .agents
            .iter()
            .find(|agent| Some(agent.name.as_str()) == name.rsplit(':').next());
        if agent.is_none() && name != "general-purpose" {
            return Err(self.lacks(format!("the agent `{name}`")));
        }
        let role = agent.map(|agent| dirs.agent_text(agent, &agent.document.body));
        let preload = match agent {
            Some(agent) => agent.document.list("skills"),
            None => Vec::new(),
        };
        let mut request = self.request(
            role.as_deref(),
            prompt::subagent_tools(self.task, agent),
            &preload,
            work,
        );
        // A subagent's turns do not count against the main conversation's.
        let mut turns_left = self.task.max_turns;
        let report = self
            .converse(&mut request, &mut turns_left, Audience::MainAgent)
            .await
            .map_err(ToolError::Trial)?;
        if report.is_empty() {
            Err("The agent gave no report.".into())
        } else {
            Ok(report)
        }
    }

    /// Notes what the trial does not have, and gives the complaint for the model.
    fn lacks(&mut self, what: String) -> ToolError {
        let complaint = format!("This session does not have {what}.");
        self.answer.lack(what);
        complaint.into()
    }
}

/// Whether the arguments are not a JSON object, or are all missing though the tool requires some.
fn is_garbled(input: &Value, tool: &ToolSpec) -> bool {
    let requires_some = !tool.schema["required"][0].is_null();
    match input {
        Value::Object(fields) => fields.is_empty() && requires_some,
        Value::Null => requires_some,
        _ => true,
    }
}

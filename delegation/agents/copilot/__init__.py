"""GitHub Copilot CLI."""

from delegation.agents.adapter import Agent


class Copilot(Agent):
    name = "copilot"
    variable = "COPILOT_HOME"
    default_folder = "~/.copilot"
    folders = (("session-state", 1),)
    subagents_share_session = True
    session_prefix = rb"copilot --resume[= ]"
    writing_options = ("--allow-tool", "write")
    resume = "copilot --resume={}"
    resume_options = ("--resume={}",)
    list_options = ("--allow-tool", "--deny-tool", "--available-tools", "--excluded-tools")
    session_options = ("-p", "--prompt", "-r", "--resume", "--continue", "--session-id")
    call_mark = b'"tool.execution_start"'


AGENT = Copilot()

"""Turn the command that began a delegate's session into one that goes on with it."""

from delegation.agents.adapter import Agent
from delegation.counting.shell.arguments import program_name


def resume_command(agent: Agent, first: list[str], session: str) -> list[str]:
    """Return the first command with the same options, and the session in place of its prompt.

    Returns nothing if the agent cannot resume, or if a wrapper hides it from the command.
    """
    if not agent.resume_options:
        return []
    names = (agent.name, *agent.aliases)
    places = (n for n, word in enumerate(first) if program_name(word).partition("@")[0] in names)
    if (at := next(places, None)) is None:
        return []
    kept, option = first[: at + 1], ""
    for word in first[at + 1 :]:
        if word == "--":
            break
        is_option = word.startswith("-") and word != "-" and " " not in word.partition("=")[0]
        name = word.partition("=")[0] if is_option else option
        is_subcommand = not name and word in (*agent.writing_options[:1], *agent.hanging_commands)
        if is_subcommand or (name and name not in agent.session_options):
            kept.append(word)
        takes_value = is_option and "=" not in word and word not in agent.flags
        option = name if takes_value or name in agent.list_options else ""
    return [*kept, *(word.format(session) for word in agent.resume_options)]

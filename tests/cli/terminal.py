"""What a command writes when its output is a terminal."""

import asyncio
import contextlib
import os
import pty
import re
import termios

HOSTILE = "\x1b]0;owned\x07\x1b[2J\x9b2J\r\u202e"


async def on_a_terminal(command, *arguments, columns=80):
    """Both streams, without the command's own colours."""
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (24, columns))
    shown = asyncio.create_task(asyncio.to_thread(_read_to_end, screen))
    try:
        await command(*arguments, stdout=device, stderr=device)
    finally:
        os.close(device)
    return re.sub(r"\x1b\[[0-9]+m", "", (await shown).decode()).replace("\r\n", "\n")


def is_harmless(text):
    return text.replace("\n", "").isprintable()


def _read_to_end(screen):
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as file, contextlib.suppress(OSError):
        while chunk := file.read(65536):
            shown += chunk
    return shown

import asyncio
import inspect

PATIENCE_S = 60  # Only so that a broken test ends. It measures nothing.


async def until(probe, what="the condition"):
    """Polls a plain or async function, and gives its first true result."""
    try:
        async with asyncio.timeout(PATIENCE_S):
            while True:
                result = probe()
                if result := await result if inspect.isawaitable(result) else result:
                    return result
                await asyncio.sleep(0.02)
    except TimeoutError:
        raise AssertionError(f"Gave up waiting for {what}.") from None

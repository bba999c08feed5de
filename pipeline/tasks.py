"""A job beside its watchers."""

import asyncio
from collections.abc import Awaitable


async def first_to_end[Result](*jobs: Awaitable[Result]) -> Result:
    """Its result or its error. The others are cancelled, and have stopped by then."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task in done).result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

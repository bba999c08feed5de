"""Intake and the three stateful agents: pure logic, and the Faust shell that runs it."""

"""The Transcript view: a session as events, with attribution for the one selected."""

"""The sections of a report. Each turns the results of an analysis into blocks of plain text."""

"""The `readings` view, and the order in which explanations of a failure count."""

from workbench.store.schema import LABELS, Column

READINGS: tuple[Column, ...] = (
    *LABELS[:-2],
    Column("source", "text", "`person`, `judge`, `assistant` or `sample`."),
    Column("by", "text", "The reader's name, such as a model's."),
    Column("cause", "text", "Why the attempt failed, in a sentence."),
    Column("message", "integer", "The message where it went wrong."),
    Column("quote", "text", "Words of that message."),
    Column("owner", "text", "Whose fault it was."),
    Column("fix", "text", "What to try; may be empty."),
    Column("rejected", "flag", "Whether a reviewer has rejected it."),
    Column("leads", "flag", "Whether it is the one that counts: a person's, else the latest."),
)

EXPLAINED = """
    CASE WHEN NOT failed THEN NULL
         WHEN trajectory_id IN (SELECT trajectory_id FROM readings
                                WHERE leads AND source = 'person') THEN 'reading'
         WHEN verdict = 'fail' THEN 'finding'
         WHEN trajectory_id IN (SELECT trajectory_id FROM readings WHERE leads) THEN 'reading'
         WHEN grader_kind IS NOT NULL THEN 'grader' ELSE 'nothing' END
"""
"""SQL for what explains a row of `trajectories`."""

EXPLAINING = f"""
    SELECT * FROM readings WHERE leads AND trajectory_id IN (
        SELECT trajectory_id FROM trajectories WHERE excluded IS NULL AND {EXPLAINED} = 'reading')
"""
"""SQL for the reading of each failure that a reading explains."""

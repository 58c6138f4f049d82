alter table eval_verdicts add column manifest text;  -- a digest of the SKILL.md that was measured, if known

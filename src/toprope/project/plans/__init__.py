"""Plan files: Toprope's own, Sassy's, Sherpa's, and whatever a person has made of them."""

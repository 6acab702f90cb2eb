"""The sidebar, the corpus dialogs, opened runs and the forms that pages share."""

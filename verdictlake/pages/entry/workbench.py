"""What `verdictlake app` runs. Streamlit puts a script's folder on the import path, so it has its own."""

from verdictlake.pages.kit.shell import show_app

show_app()

"""The Streamlit pages that `synth review` serves."""
